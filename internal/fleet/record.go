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

// record is what we know of a replica that its proxy cannot overwrite. Clean-up goes by it, not by today's spec.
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
	// StalePod was running when the daemon's config last changed.
	StalePod types.UID `json:"stalePod,omitempty"`
	// Adopted is set until we first see a device that another operator made. Whatever its tags, they stand for today's.
	Adopted bool `json:"adopted,omitempty"`
	// OwnerDeleted is set if the owner was deleted under that operator's finalizer, which is as good as ours.
	OwnerDeleted bool `json:"ownerDeleted,omitempty"`
	// SecretUID is the config Secret's own. A Secret with another UID has just been restored, and Restored remembers that.
	SecretUID types.UID `json:"secretUID,omitempty"`
	Restored  bool      `json:"restored,omitempty"`
}

type issuedKey struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Replaces is a dead device, which the state Secret goes on naming until the key is used.
	Replaces string `json:"replaces,omitempty"`
}

func (r record) encode() string {
	encoded, _ := json.Marshal(r) // It holds nothing that JSON cannot express.
	return string(encoded)
}

// MarkAdopted records on a config Secret that its replica's device is to be taken as it is, or removed if its owner is being deleted.
func MarkAdopted(config *metav1.ObjectMeta, ownerDeleted bool) {
	metav1.SetMetaDataAnnotation(config, annotationRecord, record{Adopted: true, OwnerDeleted: ownerDeleted}.encode())
}

func recordOf(config client.Object) (r record) {
	_ = json.Unmarshal([]byte(config.GetAnnotations()[annotationRecord]), &r) // What is malformed is written afresh.
	return r
}

// reportedDevice returns the device in the state Secret, unless it is one that we know to be dead.
func (r *Replica) reportedDevice() string {
	if id := r.Report.DeviceID; id != r.record.Lost && (r.record.Key == nil || id != r.record.Key.Replaces) {
		return id
	}
	return ""
}

// identity is what tells a replica's device from every other.
type identity struct{ id, machineKey, domain string }

// identity goes by the record, and by the state Secret for what the record lacks. Its id is empty until a login.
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
