// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/api/meta"
	proxyv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/proxy/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/internal/intent"
	"github.com/tailnet-operator/tailnet-operator/internal/kinds"
	"github.com/tailnet-operator/tailnet-operator/internal/pods"
	"github.com/tailnet-operator/tailnet-operator/internal/proxyconfig"
	"github.com/tailnet-operator/tailnet-operator/internal/routing"
	"github.com/tailnet-operator/tailnet-operator/internal/validation"
	"github.com/tailnet-operator/tailnet-operator/internal/verdict"
	"github.com/tailnet-operator/tailnet-operator/internal/workload"
)

// subject is an object that is on the tailnet, in terms that all kinds share.
type subject struct {
	kind   string
	object client.Object
	// verdict is what the operator has reported. It is zero if there is no report yet.
	verdict verdict.Verdict
	invalid error
	url     string
	// endpoints are where a PeerRelay's replicas say that they relay.
	endpoints []string
	// note is a warning, or the operator's message if the user may not list the objects that url or serving are read from.
	note string

	// owner, class and tailnet describe its own fleet. They are empty for an object on a group.
	owner          workload.Owner
	class, tailnet string
	noClass        bool
	group          string
	groupType      proxyv1alpha1.ProxyGroupType
	// service is set for an object on an ingress group.
	service *haingressv1alpha1.TailscaleService
	// parents is set for a route, and for an Ingress on a Gateway.
	parents []parent
	// apiServer is set for a ProxyGroup of type kube-apiserver.
	apiServer *apiServer
	// tags are those of its devices, or of its Tailscale Service, with the default filled in.
	tags            []string
	serving, wanted int32
	// uncounted is set if the user may not list the objects that serving and wanted are read from.
	uncounted bool
	// share is what is known of serving if it is uncounted.
	share Share

	// backends are in its namespace.
	backends []routing.Backend
	// certificate is the FQDN that it needs a certificate for, if a group serves it and the FQDN is known.
	certificate string
	target      string
	funnel      bool
}

// subjects returns everything on the tailnet, by kind and name.
func (c *Cluster) subjects() []*subject {
	var all []*subject
	for _, ing := range c.ingresses.sorted() {
		all = append(all, c.ingress(ing))
	}
	for _, svc := range c.services.sorted() {
		all = append(all, c.service(svc))
	}
	for _, ts := range c.tailscale.sorted() {
		if !workload.IsGenerated(ts) {
			all = append(all, c.tailscaleService(ts))
		}
	}
	all = append(all, c.gatewaySubjects()...)
	for _, kind := range kinds.WithFleet() {
		for _, obj := range c.fleets[kind.Kind].sorted() {
			all = append(all, c.fleet(kind, obj))
		}
	}
	return slices.DeleteFunc(all, func(s *subject) bool { return s == nil })
}

// proxied returns the subject of an Ingress or a Service, with the fields that describe its proxy.
func (c *Cluster) proxied(kind string, ownerType workload.OwnerType, obj client.Object, want intent.Proxy, findings intent.Findings) *subject {
	s := &subject{kind: kind, object: obj, invalid: findings.Err(), tags: c.Operator.TagsOrDefault(want.Tags)}
	if want.Group != "" {
		c.onGroup(s, want.Group, c.tailscale.get(obj.GetNamespace(), workload.TailscaleServiceName(kind, obj.GetName())))
		return s
	}
	s.owner, s.class, s.wanted = workload.Owner{Type: ownerType, NamespacedName: client.ObjectKeyFromObject(obj)}, want.Class, 1
	if slices.ContainsFunc(c.pods[s.owner], pods.Serves) {
		s.serving = 1
	}
	return s
}

// onGroup fills in what comes from a group, and from ts if that is not nil.
func (c *Cluster) onGroup(s *subject, name string, ts *haingressv1alpha1.TailscaleService) {
	s.group, s.groupType, s.service = name, proxyv1alpha1.ProxyGroupIngress, ts
	s.uncounted = c.groups == nil || c.tailscale == nil
	var domain string
	if group := c.groups.get("", name); group != nil {
		s.wanted = intent.Replicas(group)
		domain = c.domainOf(workload.GroupOwner(name))
	}
	if ts == nil {
		return
	}
	s.verdict, s.serving, s.url = current(ts.Status.Status, ts), ts.Status.ServingReplicas, serviceURL(ts)
	s.backends = routing.BackendsOf(&ts.Spec)
	if domain != "" && slices.ContainsFunc(ts.Spec.Listeners, func(l haingressv1alpha1.Listener) bool {
		return l.Protocol == haingressv1alpha1.ProtocolHTTPS || l.Protocol == haingressv1alpha1.ProtocolTLS || (l.Router != nil && l.Router.TailnetCertificate)
	}) {
		s.certificate = intent.Hostname(ts) + "." + domain
	}
}

// domainOf returns the tailnet's domain, if a replica of a fleet has reported it.
func (c *Cluster) domainOf(owner workload.Owner) (domain string) {
	for _, pod := range c.pods[owner] {
		domain = cmp.Or(domain, c.report(pod).Domain())
	}
	return domain
}

// current returns the verdict in a status, unless that is about an earlier spec.
func current(status meta.Status, obj client.Object) verdict.Verdict {
	if status.ObservedGeneration != obj.GetGeneration() {
		return verdict.Verdict{}
	}
	return verdict.Recorded(status)
}

// serviceURL prefers HTTPS, then HTTP, and else has only the name.
func serviceURL(ts *haingressv1alpha1.TailscaleService) string {
	for _, web := range []struct {
		protocol haingressv1alpha1.Protocol
		port     int32
	}{{haingressv1alpha1.ProtocolHTTPS, 443}, {haingressv1alpha1.ProtocolHTTP, 80}} {
		for _, listener := range ts.Spec.Listeners {
			if listener.Protocol == web.protocol && slices.Contains(ts.Status.Ports, listener.Port) {
				address := fmt.Sprintf("%s://%s:%d", strings.ToLower(string(web.protocol)), ts.Status.FQDN, listener.Port)
				return strings.TrimSuffix(address, fmt.Sprint(":", web.port))
			}
		}
	}
	return ts.Status.FQDN
}

// ingress returns nil for one that is not the operator's.
func (c *Cluster) ingress(ing *networkingv1.Ingress) *subject {
	want, findings := intent.ParseIngress(ing, c.intentFor(ing))
	if !want.Ours {
		return nil
	}
	s := c.proxied("Ingress", workload.OwnerIngress, ing, want.Proxy, findings)
	s.funnel, s.backends = want.Funnel, routing.BackendsOf(new(want.TailscaleService()))
	if s.service == nil {
		c.judgeIngress(s, ing)
	}
	return s
}

// judgeIngress fills in the state of an Ingress from its address and its Events.
func (c *Cluster) judgeIngress(s *subject, ing *networkingv1.Ingress) {
	problem, emitted := c.ingressEvents.problem(ing.UID)
	s.verdict = problem
	shown := ing.Status.LoadBalancer.Ingress
	// An Ingress that has no TailscaleService yet may still show the address of the single proxy that it is leaving.
	if len(shown) == 0 || (s.group != "" && c.tailscale != nil) {
		return
	}
	s.url = ingressURL(shown[0])
	// The address stays while the proxy is down. An Event may have outlived its problem, so a ready Pod outranks it.
	switch podServes := s.serving > 0; {
	case !podServes && problem.Reason != "" && emitted.stands():
	case !podServes && s.group == "" && c.pods != nil:
		s.verdict = verdict.Wait(meta.ReasonProxyStarting, "its proxy is not ready")
	default:
		s.verdict = verdict.OK(meta.ReasonServing, "on the tailnet as %s", shown[0].Hostname)
		if s.group == "" {
			s.serving = 1
		}
	}
}

// ingressURL prefers HTTPS. An Ingress may serve HTTP alone while it has no certificate.
func ingressURL(address networkingv1.IngressLoadBalancerIngress) string {
	if len(address.Ports) == 1 && address.Ports[0].Port == 80 {
		return "http://" + address.Hostname
	}
	return "https://" + address.Hostname
}

// intentFor returns the settings by which to read an Ingress or a Service. A user who may not read the operator's flags
// can still tell from the operator's finalizer that it serves the object's class.
func (c *Cluster) intentFor(obj client.Object) intent.Options {
	options := c.Operator.Intent()
	served := controllerutil.ContainsFinalizer(obj, proxyv1alpha1.Finalizer) || controllerutil.ContainsFinalizer(obj, haingressv1alpha1.Finalizer)
	if !served || !slices.Contains(c.Hidden, "Deployment") {
		return options
	}
	switch obj := obj.(type) {
	case *networkingv1.Ingress:
		options.IngressClass = ptr.Deref(obj.Spec.IngressClassName, options.IngressClass)
	case *corev1.Service:
		options.DefaultLoadBalancer = obj.Annotations[string(intent.KeyExpose)] == ""
	}
	return options
}

// service returns nil for one that asks for nothing.
func (c *Cluster) service(svc *corev1.Service) *subject {
	want, findings := intent.ParseService(svc, c.intentFor(svc))
	if want.Direction == intent.Neither {
		return nil
	}
	s := c.proxied("Service", workload.OwnerService, svc, want.Proxy, findings)
	if s.service == nil {
		s.verdict = verdict.Recorded(meta.Status{Conditions: svc.Status.Conditions})
		// A Service has no Stalled condition.
		if s.verdict.Reason != "" && !s.verdict.IsReady() && !s.verdict.IsRoutine() {
			s.verdict.State = verdict.Stalled
		}
	}
	if s.group == "" && s.verdict.IsReady() {
		s.serving = 1
	}
	if want.Direction == intent.Egress {
		s.target, s.groupType = want.Destination.String(), proxyv1alpha1.ProxyGroupEgress
		s.url, s.uncounted = "-> "+s.target, s.group != "" && c.groups == nil
		if s.group != "" && s.verdict.IsReady() {
			c.countEgressReplicas(s, svc)
		}
		return s
	}
	s.backends = []routing.Backend{{Service: svc.Name}}
	switch shown, own := svc.Status.LoadBalancer.Ingress, c.pods[s.owner]; {
	case want.LoadBalancer && len(shown) > 0:
		s.url = shown[0].Hostname
	case s.service != nil || !s.verdict.IsReady():
	case s.group == "" && svc.Annotations[meta.AnnotationFQDN] != "":
		s.url = svc.Annotations[meta.AnnotationFQDN]
	case s.group == "" && len(own) > 0 && c.secrets != nil:
		s.url = c.report(own[0]).FQDN
	default:
		s.note = s.verdict.Message
	}
	return s
}

// countEgressReplicas fills in how many replicas of its group forward a Ready egress Service.
func (c *Cluster) countEgressReplicas(s *subject, svc *corev1.Service) {
	s.serving = c.egressReplicas[egressRoute{service: client.ObjectKeyFromObject(svc), group: s.group}]
	ready := apimeta.FindStatusCondition(svc.Status.Conditions, proxyv1alpha1.ConditionEgressSvcReady)
	if ready == nil || (c.egressReplicas != nil && c.groups != nil) {
		return
	}
	s.note = ready.Message
	if meta.Reason(ready.Reason) == proxyv1alpha1.ReasonReadyToRoute {
		s.wanted, s.share = max(s.wanted, s.serving), ShareAll
		s.serving = s.wanted
	}
	s.uncounted = s.serving == 0 || s.wanted == 0
}

func (c *Cluster) tailscaleService(ts *haingressv1alpha1.TailscaleService) *subject {
	s := &subject{kind: "TailscaleService", object: ts, invalid: validation.CheckTailscaleService(ts).Err(), tags: c.Operator.TagsOrDefault(intent.Tags(ts.Spec.Tags))}
	c.onGroup(s, ts.Spec.ProxyGroup, ts)
	return s
}

var groupKind, recorderKind, relayKind = kinds.Named("ProxyGroup"), kinds.Named("Recorder"), kinds.Named("PeerRelay")

func (c *Cluster) group(group *proxyv1alpha1.ProxyGroup) *subject { return c.fleet(groupKind, group) }

// fleet returns the subject of a custom resource that runs its own proxies.
func (c *Cluster) fleet(kind kinds.Kind, obj client.Object) *subject {
	f := kind.Fleet(obj)
	s := &subject{
		kind: kind.Kind, object: obj, verdict: current(*kinds.PartsOf(obj).Common, obj), url: f.Hostname,
		owner: workload.Owner{Type: workload.OwnerType(kind.OwnerType), NamespacedName: client.ObjectKeyFromObject(obj)},
		class: f.Class, noClass: f.NoClass, tailnet: f.Tailnet, tags: c.Operator.TagsOrDefault(intent.Tags(f.Tags)), serving: f.ReadyReplicas, wanted: f.Replicas,
	}
	// These checks also work while the operator is down.
	switch obj := obj.(type) {
	case *proxyv1alpha1.ProxyGroup:
		s.invalid = validation.CheckGroup(obj.Name, &obj.Spec).Err()
		if obj.Spec.Type == proxyv1alpha1.ProxyGroupKubeAPIServer {
			c.describeAPIServer(s, obj)
		}
	case *proxyv1alpha1.Connector:
		s.invalid = validation.CheckConnector(&obj.Spec).Err()
	case *proxyv1alpha1.Recorder:
		s.invalid = validation.CheckRecorder(obj.Name, &obj.Spec, nil).Err()
		describeRecorder(s, obj)
	case *proxyv1alpha1.PeerRelay:
		s.invalid = validation.CheckPeerRelay(&obj.Spec).Err()
		for _, endpoint := range obj.Status.Endpoints {
			s.endpoints = append(s.endpoints, endpointText(endpoint))
		}
		s.endpoints = union(s.endpoints, nil)
	}
	return s
}

// tailnetOf returns the Tailnet that a subject is on. It is empty for the default tailnet.
func (c *Cluster) tailnetOf(s *subject) string {
	if group := c.groups.get("", s.group); group != nil {
		return group.Spec.Tailnet
	}
	return s.tailnet
}

// report returns what a Pod's proxy has written to its state Secret, which is nothing if Secrets are hidden.
func (c *Cluster) report(pod *corev1.Pod) proxyconfig.Report {
	return c.reports[client.ObjectKeyFromObject(pod)]
}
