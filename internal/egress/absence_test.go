// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package egress

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAbsence(t *testing.T) {
	const fqdn = "db.example.ts.net"
	ready := time.Now()
	pod := &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.ContainersReady, LastTransitionTime: metav1.NewTime(ready)}}}}
	for name, c := range map[string]struct {
		absence          Absence
		lasts, postdates bool
	}{
		"nothing is known":           {},
		"the name is missing":        {Absence{FQDN: fqdn, At: ready.Add(time.Minute)}, true, true},
		"the name has come back":     {Absence{FQDN: fqdn, At: ready.Add(time.Minute), Over: true}, false, true},
		"the Pod started since":      {Absence{FQDN: fqdn, At: ready.Add(-time.Minute), Over: true}, false, false},
		"within the time's rounding": {Absence{FQDN: fqdn, At: ready.Add(time.Second), Over: true}, false, false},
		"about an earlier target":    {Absence{FQDN: "old.example.ts.net", At: ready.Add(time.Minute)}, false, false},
	} {
		g := NewWithT(t)
		g.Expect(c.absence.Lasts(fqdn)).To(Equal(c.lasts), name)
		g.Expect(c.absence.Postdates(fqdn, pod)).To(Equal(c.postdates), name)
	}
}
