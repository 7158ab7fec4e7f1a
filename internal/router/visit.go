// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"sync/atomic"
	"time"
)

// decision is what the policies made of a visit.
type decision string

const (
	// decisionOpen means that no policy applies.
	decisionOpen    decision = "open"
	decisionAllowed decision = "allowed"
	decisionDenied  decision = "denied"
	// decisionAmbiguous means that the path was refused for its spelling.
	decisionAmbiguous decision = "ambiguous"
	// decisionRevoked means that the visit was admitted, and was ended when its caller no longer was.
	decisionRevoked decision = "revoked"
)

// visit is a request, or a TCP or TLS connection, as the log and the metrics describe it.
type visit struct {
	began   time.Time
	conn    *conn
	gateway *gateway
	// route is nil if none matched.
	route                        *route
	protocol, method, host, path string

	caller    *caller
	decision  decision
	refusedBy string
	// revokedBy is set by another goroutine.
	revokedBy atomic.Pointer[string]
	// status is an HTTP status, also for a connection.
	status int
	err    error
}

// admit finds out who the caller is, and reports whether all of policies admit them.
func (v *visit) admit(directory *callers, policies []*policy) bool {
	v.caller = directory.identify(v.conn.client.Addr(), v.gateway.service)
	if v.refusedBy = v.caller.refusedBy(policies); v.refusedBy != "" {
		v.decision = decisionDenied
	} else if len(policies) > 0 {
		v.decision = decisionAllowed
	}
	return v.refusedBy == ""
}

// stillAdmitted is admit for a visit that is under way.
func (v *visit) stillAdmitted(directory *callers, policies []*policy) bool {
	if len(policies) == 0 {
		return true
	}
	refusedBy := directory.identify(v.conn.client.Addr(), v.gateway.service).refusedBy(policies)
	if refusedBy != "" {
		v.revokedBy.Store(&refusedBy)
	}
	return refusedBy == ""
}
