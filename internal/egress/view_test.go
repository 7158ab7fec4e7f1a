// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package egress

import (
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/fleet"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

const (
	podV4, podV6       = "10.244.0.2", "fd00:10:244::2"
	targetV4, targetV6 = "100.64.0.9", "fd7a:115c:a1e0::9"
)

var viewed = workload.Owner{Type: workload.OwnerService, NamespacedName: types.NamespacedName{Namespace: "shop", Name: "db"}}

func dualStackService(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.ServiceSpec{IPFamilies: []corev1.IPFamily{"IPv4", "IPv6"}}}
}

// viewWith returns a group that has the entry "db" in its table, if that fits in room.
func viewWith(room int) *View {
	view := NewView(&proxyv1alpha1.ProxyGroup{ObjectMeta: metav1.ObjectMeta{Name: "out"}}, &fleet.Observed{}, nil, "tailscale", nil)
	view.room = room
	view.Add(&Member{Owner: viewed, ClusterIPService: dualStackService("db"), Request: &proxyconfig.EgressRequest{
		Key: "db", Target: proxyconfig.EgressTarget{FQDN: "db.example.com"}, Ports: []proxyconfig.Port{{Protocol: "TCP", Number: 5432}},
	}})
	view.Advance()
	return view
}

// echo adds a replica that has applied the table, and resolved the target to some addresses.
func (v *View) echo(uid types.UID, podIPs []string, resolved ...string) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}, Status: corev1.PodStatus{PodIP: podIPs[0]}}
	for _, ip := range podIPs {
		pod.Status.PodIPs = append(pod.Status.PodIPs, corev1.PodIP{IP: ip})
	}
	entry := v.Table["db"]
	for _, ip := range resolved {
		entry.Resolved = append(entry.Resolved, netip.MustParseAddr(ip))
	}
	v.Replicas = append(v.Replicas, Replica{Replica: &fleet.Replica{Pod: pod}, applied: proxyconfig.EgressTable{"db": entry}})
}

func addressesIn(slices []*discoveryv1.EndpointSlice) (addresses [2]string) {
	for i, slice := range slices {
		for _, endpoint := range slice.Endpoints {
			addresses[i] += strings.Join(endpoint.Addresses, " ")
		}
	}
	return addresses
}

func TestAReplicaIsAnEndpointInTheFamiliesThatItSharesWithTheTarget(t *testing.T) {
	both := []string{targetV4, targetV6}
	for name, c := range map[string]struct {
		pod, target     []string
		traffic, health [2]string
		reason          meta.Reason
	}{
		"IPv4 Pod":       {[]string{podV4}, both, [2]string{podV4, ""}, [2]string{podV4, ""}, meta.ReasonServing},
		"IPv6 Pod":       {[]string{podV6}, both, [2]string{"", podV6}, [2]string{"", podV6}, meta.ReasonServing},
		"IPv4-first Pod": {[]string{podV4, podV6}, both, [2]string{podV4, podV6}, [2]string{podV4, ""}, meta.ReasonServing},
		"IPv6-first Pod": {[]string{podV6, podV4}, both, [2]string{podV4, podV6}, [2]string{"", podV6}, meta.ReasonServing},
		"IPv6 target":    {[]string{podV4, podV6}, both[1:], [2]string{"", podV6}, [2]string{podV4, ""}, meta.ReasonServing},
		"none in common": {[]string{podV4}, both[1:], [2]string{}, [2]string{podV4, ""}, meta.ReasonTargetUnresolved},
		"unresolved":     {[]string{podV4}, nil, [2]string{}, [2]string{podV4, ""}, meta.ReasonTargetUnresolved},
	} {
		t.Run(name, func(t *testing.T) {
			g, view := NewWithT(t), viewWith(1<<20)
			view.echo("a", c.pod, c.target...)
			traffic, health := view.DesiredSlices(dualStackService("health"))
			g.Expect(addressesIn(traffic)).To(Equal(c.traffic))
			g.Expect(addressesIn(health)).To(Equal(c.health))
			g.Expect(view.Routes()[viewed.NamespacedName].Verdict.Reason).To(Equal(c.reason))
		})
	}
}

func TestAReplicaThatForwardsToTheOldTargetIsNoEndpoint(t *testing.T) {
	view := viewWith(1 << 20)
	view.echo("a", []string{podV4}, targetV4)
	view.Members[0].Request.Target.FQDN = "other.example.com"
	view.Advance()
	traffic, _ := view.DesiredSlices(dualStackService("health"))
	NewWithT(t).Expect(addressesIn(traffic)).To(BeZero())
}

func TestATargetThatChangesFamilyIsPendingUntilItsServiceFollows(t *testing.T) {
	view := viewWith(1 << 20)
	member := view.Members[0]
	member.ClusterIPService.Spec.IPFamilies, member.Request.Target = []corev1.IPFamily{"IPv4"}, proxyconfig.EgressTarget{IP: targetV6}
	view.Advance()
	view.echo("a", []string{podV4, podV6}, targetV6)
	view.DesiredSlices(dualStackService("health"))
	NewWithT(t).Expect(view.judge(member).Reason).To(Equal(meta.ReasonConfigPending))
}

func TestAServiceThatDoesNotFitIsToldTheLimits(t *testing.T) {
	g, posted := NewWithT(t), viewWith(10).Routes()[viewed.NamespacedName]
	g.Expect(posted.Configured).To(BeFalse())
	g.Expect(posted.Verdict).To(And(
		HaveField("Reason", meta.ReasonProxyGroupFull), HaveField("Message", And(ContainSubstring("1 MiB"), ContainSubstring("22768 ports")))))
}

// The backoff between touches starts afresh when their cause changes. A new Pod must not inherit an old one's.
func TestEachPodThatLacksATargetIsANewCauseToTouch(t *testing.T) {
	cause := func(uid types.UID, resolved ...string) string {
		view := viewWith(1 << 20)
		view.echo(uid, []string{podV4}, resolved...)
		return view.Unresolved()
	}
	g := NewWithT(t)
	g.Expect(cause("a", targetV4)).To(BeEmpty())
	g.Expect(cause("a")).To(And(Equal(cause("a")), Not(Equal(cause("b")))))
}
