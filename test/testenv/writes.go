// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package testenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
)

// auditPolicy logs the manager's writes, less those that an idle manager makes or that store nothing.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  resources:
  - group: coordination.k8s.io
  - group: authentication.k8s.io
  - group: authorization.k8s.io
- level: Metadata
  users: ["system:serviceaccount:` + OperatorNamespace + `:` + managerAccount + `"]
  verbs: [create, update, patch, delete, deletecollection]
`

// Write is a request by the manager to change something in Kubernetes, whether or not it did.
type Write struct {
	// Verb is create, update, patch, delete or deletecollection.
	Verb                  string
	Group                 string
	Resource, Subresource string
	Namespace, Name       string
	// Code is the HTTP status of the answer.
	Code int
}

func (w Write) String() string {
	return fmt.Sprintf("%s %s %s: %d", w.Verb, path.Join(w.Resource, w.Subresource), path.Join(w.Namespace, w.Name), w.Code)
}

// ManagerWrites returns the manager's writes so far, oldest first. Events count, and Leases do not.
// A write is logged as its answer is sent, so a moment after its effect can be seen.
func (e *Env) ManagerWrites() ([]Write, error) {
	log, err := os.ReadFile(e.cluster.AuditLog())
	if err != nil {
		return nil, err
	}
	var writes []Write
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var event struct {
			Verb           string
			ObjectRef      struct{ APIGroup, Resource, Subresource, Namespace, Name string }
			ResponseStatus struct{ Code int }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		ref := event.ObjectRef
		writes = append(writes, Write{
			Verb: event.Verb, Group: ref.APIGroup, Resource: ref.Resource, Subresource: ref.Subresource,
			Namespace: ref.Namespace, Name: ref.Name, Code: event.ResponseStatus.Code,
		})
	}
	return writes, nil
}

// ManagerWriteCount returns how many writes ManagerWrites would list.
func (e *Env) ManagerWriteCount() (int, error) {
	log, err := os.ReadFile(e.cluster.AuditLog())
	return bytes.Count(log, []byte("\n")), err
}
