// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package routetable

// Policy admits the callers that are any of its users, have any of its tags or hold any of its capabilities.
type Policy struct {
	// Users are login names in lower case. A leading * stands for any text.
	Users        []string     `json:"users,omitempty"`
	Tags         []string     `json:"tags,omitempty"`
	Capabilities []Capability `json:"capabilities,omitempty"`
	// Forward names the capabilities that the backend is told of.
	Forward []string `json:"forward,omitempty"`
}

// Capability is held by a caller that was granted a value with all the fields of Match.
type Capability struct {
	Name  string            `json:"name"`
	Match map[string]string `json:"match,omitempty"`
}

// PolicyRef puts a Policy on a rule or a listener. It refuses everyone if the table has no Policy of that name.
type PolicyRef struct {
	// Name is also shown to the caller who is refused.
	Name string `json:"name"`
	// Shut refuses everyone, whatever the Policy says.
	Shut bool `json:"shut,omitempty"`
}
