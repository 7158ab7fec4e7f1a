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

// Findings is what a sweep has to tell the owners of replicas: why one has to wait, or with a Ready verdict that a
// foreign one may be taken over.
type Findings map[replicaKey]verdict.Verdict

type replicaKey struct {
	owner   workload.Owner
	ordinal int32
	device  string
}

// Add records the verdict on a replica.
func (f Findings) Add(held Identity, v verdict.Verdict) { f[held.replica.key()] = v }

func (r *Replica) key() replicaKey { return replicaKey{r.owner, r.Ordinal, r.identity().id} }

// sweepResults holds how the last sweep of each tailnet ended.
type sweepResults struct {
	mu       sync.Mutex
	findings map[string]Findings
	failures map[string]error
}

// about returns the last finding about a replica, or the zero verdict, and why a later sweep failed.
func (s *sweepResults) about(r *Replica) (verdict.Verdict, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.findings[r.tailnet][r.key()], s.failures[r.tailnet]
}

// PostFindings replaces the findings about a tailnet, and queues the owners for which they are news.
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

// PostFailure notes that a sweep could not look at a tailnet. No replica is taken over until one can.
func (e *Engine) PostFailure(tailnetName string, err error) {
	e.findings.mu.Lock()
	defer e.findings.mu.Unlock()
	e.findings.failures[tailnetName] = err
}

// doubt returns the verdict of the sweep, if it has stalled on a replica's device.
func (e *Engine) doubt(replicas ...*Replica) error {
	for _, r := range replicas {
		if v, _ := e.findings.about(r); v.State == verdict.Stalled && v.Reason != meta.ReasonInUseElsewhere {
			return v
		}
	}
	return nil
}

// SweepRequests queues the name of each tailnet about which a replica has a question.
func (e *Engine) SweepRequests() ctrlsource.Source { return &e.sweeps }

func (e *Engine) requestSweep(tailnetName string) {
	e.sweeps.Enqueue(types.NamespacedName{Name: tailnetName})
}
