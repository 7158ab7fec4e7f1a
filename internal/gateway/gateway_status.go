// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package gateway

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
)

// reasonPending is Gateway API's reason, in every kind, for what needs only time.
const reasonPending = gatewayv1.GatewayReasonPending

// addStatuses adds the status of the Gateway and of each of its ListenerSets.
func (g *gateway) addStatuses(statuses map[Key]*Status, confirmed Confirmation) {
	silence := g.silence(confirmed)
	own := statuses[g.key]
	g.describe(own, silence)
	for _, set := range g.parents[1:] {
		status := newStatus(set.object)
		statuses[set.key] = status
		if set.describe(status, silence) {
			own.AttachedSets++
		}
	}
}

// silence returns why the Gateway's address does not answer with its present config. It has Gateway API's reason, and the
// operator's own verdict.
func (g *gateway) silence(confirmed Confirmation) silence {
	ts := g.service
	waiting := func(format string, args ...any) silence {
		v := verdict.Wait(meta.ReasonConfigPending, format, args...)
		return silence{problemOf(reasonPending, "%s", v.Message), v}
	}
	stalled := func(p problem) silence { return silence{p, verdict.Stall(meta.ReasonInvalid, "%s", p.message)} }
	switch {
	case g.rejection.exists():
		return stalled(problemOf(gatewayv1.GatewayReasonInvalid, "%s", g.rejection.message))
	case g.obstacle.exists():
		return stalled(g.obstacle)
	case g.wanted == nil:
		return stalled(problemOf(gatewayv1.GatewayReasonInvalid, "none of its listeners is valid"))
	case ts == nil || !equality.Semantic.DeepEqual(&ts.Spec, g.wanted) || ts.Status.ObservedGeneration != ts.Generation:
		return waiting("waiting for its Tailscale Service")
	case g.unplaced[g.line.Name] != nil:
		full := g.unplaced[g.line.Name]
		return silence{problemOf(gatewayv1.GatewayReasonNoResources, "%v", full), verdict.Stall(meta.ReasonProxyGroupFull, "%v", full)}
	}
	v := verdict.Recorded(ts.Status.Status)
	misplaced := ts.Spec.Address != "" && !slices.Contains(ts.Status.Addresses, ts.Spec.Address)
	switch {
	case misplaced && v.Reason == meta.ReasonTailnetRefused:
		return silence{problemOf(gatewayv1.GatewayReasonAddressNotUsable, "%s", v.Message), v}
	case (misplaced || ts.Status.ServingReplicas == 0) && v.State == verdict.Stalled:
		return silence{problemOf(gatewayv1.GatewayReasonAddressNotAssigned, "%s: %s", v.Reason, v.Message), v}
	case ts.Status.ServingReplicas == 0 && !v.IsReady():
		return silence{problemOf(reasonPending, "%s", v.Message), v}
	case misplaced || ts.Status.ServingReplicas == 0:
		return waiting("waiting for its address")
	}
	if err := confirmed(g.group, g.key, g.digest); err != nil {
		return silence{problemOf(reasonPending, "%v", err), verdict.Of(err)}
	}
	return silence{}
}

type silence struct {
	problem
	verdict verdict.Verdict
}

// tally sums up the listeners of a Gateway or a ListenerSet.
type tally struct {
	accepted, usable int
	// fault is about the first listener that cannot be used, and pending about the first that only has to wait.
	fault, pending problem
	unresolved     problem
}

func (p *parent) describeListeners(status *Status, silent problem) tally {
	var sum tally
	for _, l := range p.listeners {
		fault, pending, unresolved := l.fault(), l.pending(silent), l.unresolvedRefs()
		conditions := []metav1.Condition{
			l.refusal().condition(accepted, "the listener is valid"),
			unresolved.condition(resolvedRefs, allResolved),
			cmp.Or(fault, pending).condition(programmed, "the listener answers"),
		}
		if l.conflict.exists() {
			conditions = append(conditions, l.conflict.holds(string(gatewayv1.ListenerConditionConflicted)))
		}
		status.Listeners = append(status.Listeners, ListenerStatus{Name: l.Name, Kinds: l.kinds, Attached: l.attached, Conditions: conditions})

		named := func(of problem) problem {
			if of.exists() {
				of.message = fmt.Sprintf("listener %q: %s", l.Name, of.message)
			}
			return of
		}
		sum.fault, sum.unresolved = cmp.Or(sum.fault, named(fault)), cmp.Or(sum.unresolved, named(unresolved))
		if !l.refusal().exists() {
			sum.accepted++
		}
		if !fault.exists() {
			sum.usable, sum.pending = sum.usable+1, cmp.Or(sum.pending, named(pending))
		}
	}
	return sum
}

// unresolvedRefs also counts a certificate for which the table has no room.
func (l *listener) unresolvedRefs() problem {
	for _, line := range l.certificates {
		if err := l.parent.gateway.unplaced[line.Name]; err != nil {
			return cmp.Or(l.unresolved, problemOf(gatewayv1.ListenerReasonInvalidCertificateRef, "%v", err))
		}
	}
	return l.unresolved
}

// fault returns why the listener serves nothing until someone acts.
func (l *listener) fault() problem {
	hasCertificate := l.tailnet || slices.ContainsFunc(l.certificates, l.parent.gateway.hasPlaced)
	switch {
	case l.conflict.exists():
		return l.conflict
	case l.rejection.exists():
		return problemOf(gatewayv1.ListenerReasonInvalid, "%s", l.rejection.message)
	case len(l.kinds) == 0 || (l.endsTLS() && !hasCertificate):
		return problemOf(gatewayv1.ListenerReasonInvalid, "%s", l.unresolvedRefs().message)
	}
	return problem{}
}

// pending returns what a listener with no fault is waiting for.
func (l *listener) pending(silent problem) problem {
	switch ts := l.parent.gateway.service; {
	case silent.exists():
		return problemOf(reasonPending, "%s", silent.message)
	case !slices.Contains(ts.Status.Ports, l.Port):
		return problemOf(reasonPending, "waiting for the tailnet to learn of port %d", l.Port)
	case l.tailnet && len(l.certificates) == 0:
		return problemOf(reasonPending, "the tailnet's certificate is not issued yet: %s", verdict.Recorded(ts.Status.Status).Message)
	}
	return problem{}
}

func (g *gateway) describe(status *Status, silent silence) {
	sum := g.parents[0].describeListeners(status, silent.problem)
	status.Addresses, status.Service, status.Warnings = g.addresses(), g.wanted, g.warnings

	acceptance := g.rejection.condition(accepted, "the Gateway is valid")
	if invalid := problemOf(gatewayv1.GatewayReasonListenersNotValid, "%s", sum.fault.message); !g.rejection.exists() && sum.accepted == 0 {
		acceptance = invalid.condition(accepted, "")
	} else if !g.rejection.exists() && sum.fault.exists() {
		acceptance = invalid.holds(accepted)
	}

	var answering string
	idle, v := silent.problem, silent.verdict
	switch {
	case sum.usable == 0 && !g.rejection.exists():
		idle, v = problemOf(gatewayv1.GatewayReasonInvalid, "%s", sum.fault.message), verdict.Stall(meta.ReasonInvalid, "%s", sum.fault.message)
	case idle.exists():
	case sum.pending.exists():
		if idle, v = sum.pending, verdict.Recorded(g.service.Status.Status); v.IsReady() {
			v = verdict.Wait(meta.ReasonConfigPending, "%s", idle.message)
		}
	default:
		answering = "on the tailnet as " + g.service.Status.FQDN
		if v = verdict.OK(meta.ReasonServing, "%s", answering); sum.fault.exists() {
			v = verdict.Stall(meta.ReasonInvalid, "%s. The other listeners are served", sum.fault.message)
		}
	}

	unresolved := g.unresolved
	if sum.unresolved.exists() {
		unresolved = cmp.Or(unresolved, problemOf(gatewayv1.GatewayReasonListenersNotResolved, "%s", sum.unresolved.message))
	}
	status.Verdict = v
	status.Conditions = []metav1.Condition{acceptance, unresolved.condition(resolvedRefs, allResolved), idle.condition(programmed, answering)}
	for _, p := range g.ports {
		if p.clientsOptional {
			insecure := problemOf(gatewayv1.GatewayReasonConfigurationChanged, "a client with no valid certificate is admitted too")
			status.Conditions = append(status.Conditions, insecure.holds(string(gatewayv1.GatewayConditionInsecureFrontendValidationMode)))
			break
		}
	}
}

// describe fills in the status of a ListenerSet, and reports whether it is accepted.
func (p *parent) describe(status *Status, silent silence) bool {
	sum, rejection := p.describeListeners(status, silent.problem), p.refusal
	if g := p.gateway; g.rejection.exists() {
		rejection = cmp.Or(rejection, problemOf(gatewayv1.ListenerSetReasonParentNotAccepted, "%s is not accepted: %s", g.key.Describe(), g.rejection.message))
	}
	invalid := problemOf(gatewayv1.ListenerSetReasonListenersNotValid, "%s", sum.fault.message)
	if sum.usable == 0 {
		rejection = cmp.Or(rejection, invalid)
	}
	acceptance := rejection.condition(accepted, "it is part of "+p.gateway.key.Describe())
	if !rejection.exists() && sum.fault.exists() {
		acceptance = invalid.holds(accepted)
	}
	status.Conditions = []metav1.Condition{acceptance, cmp.Or(rejection, sum.pending).condition(programmed, "its listeners answer")}
	return !rejection.exists()
}
