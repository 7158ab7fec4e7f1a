// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fakeproxy_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tailnet-operator/tailnet-operator/test/fakeproxy"
)

func haveCondition(kind corev1.PodConditionType, status corev1.ConditionStatus) types.GomegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", kind), HaveField("Status", status))))
}

func haveContainer(field string, value any) types.GomegaMatcher {
	return HaveField("Status.ContainerStatuses", ConsistOf(HaveField(field, value)))
}

func beWaiting(reason string) types.GomegaMatcher {
	return haveContainer("State.Waiting", HaveValue(HaveField("Reason", reason)))
}

func beGone() types.GomegaMatcher { return HaveField("Name", "") }

// newProbedFleet returns a fleet whose Pods are ready only once they have logged in.
func newProbedFleet(t *testing.T, name string) *fleet {
	f := newFleet(t, name, "TS_ENABLE_HEALTH_CHECK=true")
	f.container().ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
		HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(9002)},
	}}
	return f
}

func TestRolloutWaitsForEachReplica(t *testing.T) {
	f := newProbedFleet(t, "roll")
	f.run(2)
	f.Eventually(f.status).Should(HaveField("ReadyReplicas", BeEquivalentTo(2)))
	first, second, device := f.pod(0).UID, f.pod(1).UID, f.state(1)["device_id"]

	resume := proxies.Hold(fakeproxy.Login, f.name)
	f.patch(f.set, `{"spec": {"template": {"metadata": {"annotations": {"restarted": "now"}}}}}`)
	f.Eventually(f.state).WithArguments(1).ShouldNot(HaveKeyWithValue("pod_uid", string(second)))
	f.Consistently(f.pod).WithArguments(0).Should(HaveField("UID", first))

	resume()
	f.Eventually(f.status).Should(Satisfy(func(s appsv1.StatefulSetStatus) bool {
		return s.UpdatedReplicas == 2 && s.ReadyReplicas == 2 && s.CurrentRevision == s.UpdateRevision
	}))
	f.Expect(f.pod(0).UID).NotTo(Equal(first))
	f.Expect(f.state(1)).To(HaveKeyWithValue("device_id", device))
}

func TestScaleDownWithdrawsAndCanBeHeld(t *testing.T) {
	f := newFleet(t, "shrink")
	f.run(1)
	f.configure(0, `AdvertiseServices: ["svc:shrink"]`)
	f.stamp()
	f.Eventually(f.advertised).Should(ConsistOf("svc:shrink"))

	resume := proxies.Hold(fakeproxy.Termination, f.podName(0))
	f.patch(f.set, `{"spec": {"replicas": 0}}`)
	f.Eventually(f.advertised).Should(BeEmpty())
	f.Eventually(f.pod).WithArguments(0).Should(haveCondition(corev1.PodReady, corev1.ConditionFalse))
	f.Consistently(f.pod).WithArguments(0).ShouldNot(beGone())
	resume()
	f.Eventually(f.pod).WithArguments(0).Should(beGone())
}

func TestReadinessGate(t *testing.T) {
	f := newProbedFleet(t, "gate")
	f.set.Spec.Template.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/gate"}}
	f.run(1)
	f.Eventually(f.pod).WithArguments(0).Should(haveCondition(corev1.ContainersReady, corev1.ConditionTrue))
	f.Expect(f.pod(0)).To(haveCondition(corev1.PodReady, corev1.ConditionFalse))

	open := []byte(`{"status": {"conditions": [{"type": "example.com/gate", "status": "True"}]}}`)
	f.Expect(api.Status().Patch(t.Context(), f.pod(0), client.RawPatch(apitypes.StrategicMergePatchType, open))).To(Succeed())
	f.Eventually(f.pod).WithArguments(0).Should(haveCondition(corev1.PodReady, corev1.ConditionTrue))
}

func TestPodWaitsForVolumeAndImage(t *testing.T) {
	f := newFleet(t, "wait")
	f.container().Image = "example.com/missing"
	proxies.SetImageMissing(f.container().Image, true)
	f.Expect(api.Delete(t.Context(), &corev1.ConfigMap{ObjectMeta: meta(f.name)})).To(Succeed())
	f.start(1)
	f.Eventually(f.pod).WithArguments(0).Should(beWaiting("ContainerCreating"))

	f.create(&corev1.ConfigMap{ObjectMeta: meta(f.name)})
	f.Eventually(f.pod).WithArguments(0).Should(beWaiting("ErrImagePull"))

	proxies.SetImageMissing(f.container().Image, false)
	f.Eventually(f.pod).WithArguments(0).Should(haveCondition(corev1.PodReady, corev1.ConditionTrue))
}

func TestVolumesRefreshOnlyWhenPrompted(t *testing.T) {
	f := newFleet(t, "refresh")
	f.run(1)
	f.configure(0, `AdvertiseServices: ["svc:one"]`)
	f.Consistently(f.advertised).Should(BeEmpty())
	f.Expect(proxies.RefreshVolumes(f.name)).To(Succeed())
	f.Eventually(f.advertised).Should(ConsistOf("svc:one"))

	proxies.SetStaleRefresh(true)
	defer proxies.SetStaleRefresh(false)
	f.configure(0, `AdvertiseServices: ["svc:two"]`)
	f.stamp()
	f.Consistently(f.advertised).Should(ConsistOf("svc:one"))
	f.Eventually(func() []string { f.stamp(); return f.advertised() }).Should(ConsistOf("svc:two"))
	f.Expect(f.pod(0)).To(haveContainer("RestartCount", BeZero()))
}

func TestCrashRestartsTheContainerInPlace(t *testing.T) {
	f := newFleet(t, "crash")
	f.run(1)
	uid := f.pod(0).UID
	f.Expect(proxies.Crash(f.name)).To(Succeed())
	f.Eventually(f.pod).WithArguments(0).Should(And(haveContainer("RestartCount", BeEquivalentTo(1)), HaveField("UID", uid)))
	f.Expect(proxies.LastExit(f.podName(0)).Code).To(BeEquivalentTo(137))
	f.Expect(proxies.Crash("nothing")).NotTo(Succeed())
}

func TestGarbageCollection(t *testing.T) {
	for name, policy := range map[string]metav1.DeletionPropagation{
		"background": metav1.DeletePropagationBackground,
		"foreground": metav1.DeletePropagationForeground,
		"orphan":     metav1.DeletePropagationOrphan,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, name)
			owner := &corev1.Secret{ObjectMeta: meta(name + "-owner")}
			f.create(owner)
			f.Expect(controllerutil.SetControllerReference(owner, f.set, api.Scheme())).To(Succeed())
			f.run(1)
			ownerGone := func() bool { return apierrors.IsNotFound(f.get(owner.Name, &corev1.Secret{})) }

			resume := proxies.Hold(fakeproxy.Termination, name)
			f.Expect(api.Delete(t.Context(), owner, client.PropagationPolicy(policy))).To(Succeed())
			if policy == metav1.DeletePropagationOrphan {
				f.Eventually(ownerGone).Should(BeTrue())
				f.Consistently(f.pod).WithArguments(0).Should(HaveField("Status.Phase", corev1.PodRunning))
				f.Expect(f.get(name, f.set)).To(Succeed())
				f.Expect(f.set.OwnerReferences).To(BeEmpty())
				return
			}
			f.Eventually(f.pod).WithArguments(0).Should(HaveField("DeletionTimestamp", Not(BeNil())))
			f.Consistently(ownerGone).Should(Equal(policy == metav1.DeletePropagationBackground))
			resume()
			f.Eventually(f.pod).WithArguments(0).Should(beGone())
			f.Eventually(ownerGone).Should(BeTrue())
		})
	}
}
