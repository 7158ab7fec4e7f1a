// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dnsv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/dns/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/clusterdns"
	"github.com/tailnet-operator/tailnet-operator/internal/install"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kube"
	"github.com/tailnet-operator/tailnet-operator/internal/pause"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyclass"
	"github.com/tailnet-operator/tailnet-operator/internal/uninstallrequest"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// Check is one result of Doctor.
type Check struct {
	Name string `json:"name"`
	Finding
}

// Doctor checks the install as a whole. The Cluster must have been read in all namespaces.
func (c *Cluster) Doctor(ctx context.Context) []Check {
	checks := []Check{
		{"Operator", c.operator()},
		{"Rival operator", c.checkUpstream()},
		{"Drain", c.checkDrain(ctx)},
		{"Webhook", c.checkWebhook(ctx)},
	}
	checks = append(checks, c.checkTailnet(ctx, "", proxyv1alpha1.TailnetSpec{})...)
	for _, other := range c.tailnets.sorted() {
		checks = append(checks, c.checkTailnet(ctx, other.Name, other.Spec)...)
	}
	checks = append(checks, Check{"Pod Security", c.checkPodSecurity(ctx)}, Check{"DNS stub", c.checkStub(ctx)})
	if f := c.checkImpersonation(ctx); f != notApplicable {
		checks = append(checks, Check{"Impersonation", f})
	}
	checks = slices.Concat(checks, c.checkRecorders(), c.checkRelays(), c.checkGateways(), c.checkPlatform(ctx))
	return append(checks, Check{"Credential exposure", c.checkExposure(ctx)})
}

func unknown(err error) Finding { return Finding{Health: Unknown, Detail: err.Error()} }

func (c *Cluster) checkUpstream() Finding {
	switch held := pause.Check(c.upstreamOperator); {
	case slices.Contains(c.Hidden, "Deployment"):
		return hidden("Deployments")
	case c.unreviewed != nil:
		return unknown(c.unreviewed)
	case held != nil:
		return findingOf(verdict.Of(held))
	case c.upstreamOperator != nil:
		return broken(meta.ReasonRivalOperator, "Tailscale's own operator is stopped, but %s still exists", c.client.Describe(c.upstreamOperator)).
			withFix("run `kubectl tailnet migrate`")
	}
	return fine("none")
}

func (c *Cluster) checkDrain(ctx context.Context) Finding {
	request, err := kube.Find[corev1.ConfigMap](ctx, c.client, c.Operator.Namespace(), uninstallrequest.Name)
	switch {
	case err != nil:
		return unknown(err)
	case request == nil:
		return fine("none is requested")
	case uninstallrequest.InstallationOf(c.Operator.Deployment).IsLeftover(request):
		return Finding{Health: Warning, Detail: c.client.Describe(request) + " is left from an earlier install, so the operator ignores it and will delete it"}
	}
	return broken(meta.ReasonWithdrawing, "a drain is in force, so the operator keeps everything off the tailnet and deletes every object of its kinds").
		withFix("cancel it with `kubectl -n %s delete configmap %s`, or finish with `kubectl tailnet uninstall`", request.Namespace, request.Name)
}

// checkWebhook makes the API server call the webhook, by creating an invalid ProxyClass in a dry run.
func (c *Cluster) checkWebhook(ctx context.Context) Finding {
	probe := &proxyv1alpha1.ProxyClass{ObjectMeta: metav1.ObjectMeta{GenerateName: "doctor-"}}
	probe.Spec.StatefulSet = &proxyv1alpha1.StatefulSet{Pod: &proxyv1alpha1.Pod{TailscaleContainer: &proxyv1alpha1.Container{Image: "NO IMAGE"}}}
	switch err := c.client.Create(ctx, probe, client.DryRunAll); {
	case err == nil:
		return broken(meta.ReasonInvalid, "the API server admits an invalid ProxyClass, so it does not call the webhook").
			withFix("install the operator again")
	case apierrors.IsInvalid(err):
		return fine("the API server reaches it")
	case apierrors.IsForbidden(err) || apimeta.IsNoMatchError(err):
		return unknown(err)
	default:
		return broken(meta.ReasonRetrying, "%v", err).withFix("check that the operator's Pods are ready, and that no firewall or NetworkPolicy "+
			"keeps the API server from their port %s; docs/platforms.md has the ways round", c.Operator.Get(install.WebhookPort))
	}
}

// checkPodSecurity creates each existing proxy's Pod in a dry run. For future proxies it reads the namespace's label.
func (c *Cluster) checkPodSecurity(ctx context.Context) Finding {
	namespace, err := kube.Find[corev1.Namespace](ctx, c.client, "", c.proxyNamespace())
	if err != nil {
		return unknown(err)
	} else if namespace == nil {
		return broken(meta.ReasonRejected, "the proxies' namespace %q does not exist", c.proxyNamespace()).withFix("create it")
	}
	var fleets appsv1.StatefulSetList
	if err := c.client.List(ctx, &fleets, client.InNamespace(namespace.Name), client.MatchingLabels{workload.LabelManagedBy: workload.ManagedBy}); err != nil {
		return unknown(err)
	}

	const label = "pod-security.kubernetes.io/enforce"
	level := namespace.Labels[label]
	relabel := fmt.Sprintf("run `kubectl label --overwrite namespace %s %s=privileged`", namespace.Name, label)
	if level == "privileged" {
		return fine("namespace %q allows every networking mode", namespace.Name)
	}
	if level != "" && !c.defaultsToUserspace() {
		return broken(meta.ReasonRejected, "namespace %q enforces %s, which refuses proxies that use the kernel, as they do by default", namespace.Name, level).
			withFix("%s, or %s", relabel, useUserspace)
	}
	for i, err := range kube.Each(fleets.Items, func(set appsv1.StatefulSet) error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, GenerateName: "doctor-"}, Spec: set.Spec.Template.Spec}
		return c.client.Create(ctx, pod, client.DryRunAll)
	}) {
		// The API server's refusal has no field that names the admission plugin.
		if owner, _ := workload.OwnerOf(&fleets.Items[i]); apierrors.IsForbidden(err) && strings.Contains(err.Error(), "PodSecurity") {
			return broken(meta.ReasonRejected, "Pod Security refuses the proxies of %s", owner.Describe()).
				withFix("%s, or %s", relabel, c.howToConfine(owner))
		} else if err != nil {
			return unknown(err)
		}
	}
	return fine("namespace %q admits the existing proxies, at level %s", namespace.Name, cmp.Or(level, "unset"))
}

const useUserspace = "use the networking mode Userspace"

// howToConfine returns what would let a fleet's Pods pass Pod Security.
func (c *Cluster) howToConfine(owner workload.Owner) string {
	switch group := c.groups.get("", owner.Name); {
	case owner.Type == workload.OwnerRecorder:
		return "set runAsNonRoot and runAsUser in the Recorder's spec.statefulSet.pod.securityContext, and let its container's securityContext ask for no privilege"
	case owner.Type == workload.OwnerRelay, owner.Type == workload.OwnerGroup && group != nil && group.Spec.Type == proxyv1alpha1.ProxyGroupKubeAPIServer:
		return "remove the security contexts from its ProxyClass, since these proxies need no privilege"
	}
	return useUserspace
}

func (c *Cluster) defaultsToUserspace() bool {
	if mode, _ := proxyclass.ParseMode(c.Operator.Get(install.Networking)); mode == proxyv1alpha1.NetworkingUserspace {
		return true
	}
	class := c.classes.get("", c.Operator.Get(install.DefaultClass))
	return class != nil && proxyclass.NetworkingOf(&class.Spec).Mode == proxyv1alpha1.NetworkingUserspace
}

// checkStub reads cluster DNS's config, so that it also sees a stub that was added by hand.
func (c *Cluster) checkStub(ctx context.Context) Finding {
	configs := c.dnsConfigs.sorted()
	i := slices.IndexFunc(configs, func(config *dnsv1alpha1.DNSConfig) bool { return config.Status.Nameserver != nil })
	switch {
	case c.dnsConfigs == nil:
		return hidden("DNSConfigs")
	case len(configs) == 0:
		return fine("there is no DNSConfig, so none is needed")
	case i < 0:
		return findingOf(current(configs[0].Status.Status, configs[0]))
	}

	var files []string
	for _, name := range append([]string{"coredns", "coredns-custom", "kube-dns"}, clusterdns.NodeLocalConfigMaps...) {
		configMap, err := kube.Find[corev1.ConfigMap](ctx, c.client, metav1.NamespaceSystem, name)
		if err != nil {
			return unknown(err)
		} else if configMap != nil {
			files = slices.AppendSeq(files, maps.Values(configMap.Data))
		}
	}
	config := configs[i]
	zones, ip := intent.Zones(&config.Spec), config.Status.Nameserver.IP
	if len(files) == 0 {
		return Finding{Health: Unknown, Detail: "cluster DNS is neither CoreDNS nor kube-dns; it has to forward " + strings.Join(zones, ", ") + " to " + ip}
	}
	for _, zone := range zones {
		if !slices.ContainsFunc(files, func(text string) bool { return clusterdns.Mentions(text, zone, ip) }) {
			return broken(dnsv1alpha1.ReasonManual, "cluster DNS does not forward %s to %s", zone, ip).
				withFix("`kubectl describe dnsconfig %s` shows what to add, or why clusterDNS: Auto could not add it", config.Name)
		}
	}
	if v := current(config.Status.Status, config); !v.IsReady() {
		return findingOf(v)
	}
	return fine("cluster DNS forwards %s to %s", strings.Join(zones, ", "), ip)
}
