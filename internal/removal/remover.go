// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package removal

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/metrics"
	"github.com/tailnet-operator/tailnet-operator/internal/owned"
)

// Remover carries out what Decide permits, and reports it.
type Remover struct {
	Client owned.Client
}

// Remove calls destroy if Decide permits it, and emits an Event on the object regarding.
func (r Remover) Remove(ctx context.Context, regarding client.Object, c Case, destroy func() error) (Decision, error) {
	d := Decide(c, time.Now())
	logger := log.FromContext(ctx).WithValues(c.logValues(d)...)
	if d.Action == Leave && c.Kind.onTailnet() && c.Match != Absent && c.Cause != NameReclaimed {
		logger.Info("Leaving it on the tailnet")
		r.Client.Emit(ctx, regarding, meta.ReasonKept, "left %s on the tailnet, because %s", c.describe(), d.Evidence)
	}
	if d.Action != Remove {
		return d, nil
	}
	// Log before the call, because a call can take effect even if its response is lost.
	logger.Info("Removing")
	if err := destroy(); err != nil {
		return d, err
	}
	metrics.Removals.WithLabelValues(string(c.Kind), string(c.Cause)).Inc()
	r.Client.Emit(ctx, regarding, meta.ReasonRemoved, "removed %s, because %s", c.describe(), d.Evidence)
	return d, nil
}

// Postpone logs, and emits an Event, that the grace period before a removal has begun.
func (r Remover) Postpone(ctx context.Context, regarding client.Object, c Case) {
	d, until := Decide(c, c.Since), c.Since.Add(c.Grace).UTC().Format(time.RFC3339)
	log.FromContext(ctx).Info("Keeping it for now", append(c.logValues(d), "until", until)...)
	r.Client.Emit(ctx, regarding, meta.ReasonKept, "keeping %s until %s, in case it is restored; %s", c.describe(), until, d.Evidence)
}

func (c Case) logValues(d Decision) []any {
	return []any{"subjectKind", c.Kind, "subject", c.Name, "owner", c.Owner, "cause", c.Cause, "evidence", d.Evidence}
}

func (c Case) describe() string {
	noun := map[Kind]string{
		Device: "device", AuthKey: "auth key", StateSecret: "the identity in Secret", Certificate: "certificate", TailscaleService: "Tailscale Service",
	}[c.Kind]
	if c.Owner == "" {
		return noun + " " + c.Name
	}
	return fmt.Sprintf("%s %s of %s", noun, c.Name, c.Owner)
}
