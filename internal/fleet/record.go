// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fleet

import (
	"cmp"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationRecord holds a record on a config Secret.
const annotationRecord = "proxy.tailscale.com/record"

// record is what the operator knows about a replica. It is on the config Secret, which the proxy cannot write. Clean-up
// follows the record, not the owner's current spec.
type record struct {
	// DeviceID is the device that logged in with our key, and MachineKey proves that the ID still means that device.
	DeviceID   string `json:"deviceID,omitempty"`
	MachineKey string `json:"machineKey,omitempty"`
	// Domain is the MagicDNS suffix of the tailnet that it joined.
	Domain string `json:"tailnet,omitempty"`
	// Credentials is the fingerprint of the OAuth client that minted its key.
	Credentials string `json:"credentials,omitempty"`
	// Tags are those of the device, or of the key that is waiting for one. They are empty while they are being changed.
	Tags []string `json:"tags,omitempty"`
	// Key is set while the config holds an auth key.
	Key *issuedKey `json:"key,omitempty"`
	// Lost is a device that is gone from the tailnet, and that the state Secret may still name.
	Lost string `json:"lost,omitempty"`
	// StalePod is the Pod that was running when the settings last changed.
	StalePod types.UID `json:"stalePod,omitempty"`
	// Adopted is set until the first pass over a device that Tailscale's own operator created. That pass assumes that the
	// device has the tags that its owner asks for.
	Adopted bool `json:"adopted,omitempty"`
	// OwnerDeleted is set if the owner was being deleted during the migration. The old operator's finalizer proves that as
	// well as ours would.
	OwnerDeleted bool `json:"ownerDeleted,omitempty"`
	// SecretUID is the UID of the config Secret. It no longer matches after a restore, which Restored then records.
	SecretUID types.UID `json:"secretUID,omitempty"`
	Restored  bool      `json:"restored,omitempty"`
}

type issuedKey struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Replaces is a device that is gone, and that the state Secret still names until the key is used.
	Replaces string `json:"replaces,omitempty"`
}

func (r record) encode() string {
	encoded, _ := json.Marshal(r) // It holds nothing that JSON cannot express.
	return string(encoded)
}

// MarkAdopted records on a config Secret that its replica's device is to be kept unchanged, or with ownerDeleted removed.
func MarkAdopted(config *metav1.ObjectMeta, ownerDeleted bool) {
	metav1.SetMetaDataAnnotation(config, annotationRecord, record{Adopted: true, OwnerDeleted: ownerDeleted}.encode())
}

func recordOf(config client.Object) (r record) {
	_ = json.Unmarshal([]byte(config.GetAnnotations()[annotationRecord]), &r) // A malformed annotation counts as absent, and is rewritten.
	return r
}

// reportedDevice returns the device in the state Secret, unless that is known to be gone.
func (r *Replica) reportedDevice() string {
	if id := r.Report.DeviceID; id != r.record.Lost && (r.record.Key == nil || id != r.record.Key.Replaces) {
		return id
	}
	return ""
}

// identity distinguishes a replica's device from every other.
type identity struct{ id, machineKey, domain string }

// identity returns the recorded device, with what the record lacks taken from the state Secret. Its id is empty until the
// replica has logged in.
func (r *Replica) identity() identity {
	recorded, reported := identity{r.record.DeviceID, r.record.MachineKey, r.record.Domain}, r.reportedDevice()
	if r.foreign && reported != "" && reported != recorded.id {
		recorded = identity{} // The state Secret has been restored, and the config Secret not yet.
	}
	if reported == "" || cmp.Or(recorded.id, reported) != reported {
		return recorded
	}
	if recorded.machineKey == "" {
		recorded.machineKey = r.Report.MachineKey()
	}
	return identity{reported, recorded.machineKey, cmp.Or(r.Report.Domain(), recorded.domain)}
}
