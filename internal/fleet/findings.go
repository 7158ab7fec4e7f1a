// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Findings is the sweep's verdict on each replica that it has one for. The verdict says why the replica has to wait. If it
// is Ready, the replica was restored from another cluster and may start here.
type Findings map[replicaKey]verdict.Verdict

type replicaKey struct {
	owner   workload.Owner
	ordinal int32
	device  string
}

// Add records the verdict on a replica.
func (f Findings) Add(identity Identity, v verdict.Verdict) { f[identity.replica.key()] = v }

func (r *Replica) key() replicaKey { return replicaKey{r.owner, r.Ordinal, r.identity().id} }

// sweepResults holds how the last sweep of each tailnet ended.
type sweepResults struct {
	mu       sync.Mutex
	findings map[string]Findings
	failures map[string]error
}

// about returns the latest finding about a replica, or the zero verdict. The error is set if a later sweep failed.
func (s *sweepResults) about(r *Replica) (verdict.Verdict, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.findings[r.tailnet][r.key()], s.failures[r.tailnet]
}

// PostFindings replaces the findings about a tailnet, and queues the owners whose findings have changed.
func (e *Engine) PostFindings(tailnetName string, findings Findings) {
	e.findings.mu.Lock()
	before, failed := e.findings.findings[tailnetName], e.findings.failures[tailnetName] != nil
	e.findings.findings[tailnetName] = findings
	delete(e.findings.failures, tailnetName)
	e.findings.mu.Unlock()

	all := Findings{}
	maps.Copy(all, before)
	maps.Copy(all, findings)
	for key := range all {
		if trigger := e.triggers[key.owner.Type]; trigger != nil && (failed || before[key].Message != findings[key].Message) {
			trigger.Enqueue(key.owner.NamespacedName)
		}
	}
}

// PostFailure records that a sweep could not read a tailnet. No restored replica starts until a sweep succeeds.
func (e *Engine) PostFailure(tailnetName string, err error) {
	e.findings.mu.Lock()
	defer e.findings.mu.Unlock()
	e.findings.failures[tailnetName] = err
}

// doubt returns the sweep's verdict if a replica's device seems to be gone, and an admin has to confirm that.
func (e *Engine) doubt(replicas ...*Replica) error {
	for _, r := range replicas {
		if v, _ := e.findings.about(r); v.State == verdict.Stalled && v.Reason != meta.ReasonInUseElsewhere {
			return v
		}
	}
	return nil
}

// SweepRequests returns a source that queues a tailnet whenever one of its replicas needs a sweep.
func (e *Engine) SweepRequests() ctrlsource.Source { return &e.sweeps }

func (e *Engine) requestSweep(tailnetName string) {
	e.sweeps.Enqueue(types.NamespacedName{Name: tailnetName})
}
