// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package fieldtable

// Table has one row for each field of each kind's spec in each use, and then the rows for annotations. After a change, run
// this package's tests with -update to rewrite docs/fields.md.
var Table = []Row{
	// Service
	{Fields: []string{"spec.type"}, Uses: Exposed | Backend, Effect: Limited,
		Text: "An ExternalName Service cannot be exposed on a group"},
	{Fields: []string{"spec.type"}, Uses: Egress, Effect: Limited,
		Text: "A group needs `ExternalName`. For a single proxy the operator changes any other type to that, with a warning"},
	{Fields: []string{"spec.selector", "spec.publishNotReadyAddresses"}, Uses: Exposed | Backend, Effect: Honoured,
		Text: "Kubernetes picks the endpoints"},
	{Fields: []string{"spec.clusterIP", "spec.clusterIPs"}, Uses: Exposed | Backend, Effect: Limited,
		Text: "The proxy forwards to it. A headless Service can be a backend, and cannot be exposed"},
	{Fields: []string{"spec.externalName"}, Uses: Exposed | Backend, Effect: Limited,
		Text: "`localhost`, loopback and link-local addresses are refused"},
	{Fields: []string{"spec.externalName"}, Uses: Egress, Effect: Harmless, Text: "A placeholder for the name of the proxy"},
	{
		Fields: []string{
			"spec.selector", "spec.publishNotReadyAddresses", "spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.ipFamilyPolicy",
			"spec.internalTrafficPolicy", "spec.externalTrafficPolicy", "spec.loadBalancerClass",
		},
		Uses: Egress, Effect: Harmless, Text: "Kubernetes does not use them on an ExternalName Service",
	},
	{Fields: []string{"spec.ipFamilyPolicy", "spec.ipFamilies"}, Uses: ExposedSingle, Effect: Warned, When: "`RequireDualStack`", find: dualStack,
		Text: "a single proxy forwards only to the IPv4 ClusterIP; to forward both families, use a ProxyGroup that is not in userspace"},
	{Fields: []string{"spec.ipFamilyPolicy", "spec.ipFamilies"}, Uses: ExposedGroup | Backend, Effect: Honoured,
		Text: "A group forwards each family. In userspace, and for a backend, the proxy connects to the first ClusterIP"},

	{Fields: []string{"spec.ports[].port", "spec.ports[].protocol"}, Uses: Exposed, Effect: Limited,
		Text: "A proxy [in userspace](networking.md) forwards only the listed TCP ports. Any other is a warning at apply, and `NeedsKernel`"},
	{Fields: []string{"spec.ports[].port", "spec.ports[].protocol"}, Uses: EgressSingle, Effect: Harmless,
		Text: "Every port is forwarded, listed or not, as with any ExternalName Service"},
	{Fields: []string{"spec.ports[].port", "spec.ports[].protocol"}, Uses: EgressGroup, Effect: Limited,
		Text: "Only the listed ports are forwarded. SCTP is refused"},
	{Fields: []string{"spec.ports[].port", "spec.ports[].protocol", "spec.ports[].name", "spec.ports[].appProtocol"}, Uses: Backend, Effect: Honoured,
		Text: "They select a TCP port, and [whether the proxy speaks TLS](ingress.md#backends)"},
	{Fields: []string{"spec.ports[].name", "spec.ports[].appProtocol"}, Uses: Exposed | Egress, Effect: Harmless,
		Text: "The proxy does not read the traffic"},
	{Fields: []string{"spec.ports[].targetPort"}, Uses: Exposed | Backend, Effect: Honoured, Text: "Kubernetes translates the port"},
	{Fields: []string{"spec.ports[].targetPort"}, Uses: Egress, Effect: Limited,
		Text: "Traffic goes to the same `port` of the tailnet host. Any other value draws a warning"},
	{Fields: []string{"spec.ports[].nodePort", "spec.allocateLoadBalancerNodePorts", "spec.healthCheckNodePort"}, Uses: Service, Effect: Harmless,
		Text: "No proxy uses a node port. Kubernetes opens them all the same, outside the tailnet, unless `allocateLoadBalancerNodePorts` is false"},

	{Fields: []string{"spec.loadBalancerClass"}, Uses: Exposed | Backend, Effect: Limited,
		Text: "`tailscale` exposes the Service. Any other class that contains that word draws a warning"},
	{Fields: []string{"spec.loadBalancerSourceRanges"}, Uses: Exposed | Backend, Effect: Open, When: "It leaves a client out", find: sourceRanges},
	{Fields: []string{"spec.loadBalancerSourceRanges"}, Uses: Egress, Effect: Warned, find: anySourceRanges,
		Text: "has no effect, so access is not restricted by it: the tailnet host is open to Pods at any address"},
	{Fields: []string{"spec.loadBalancerIP"}, Uses: Exposed | Egress, Effect: Warned, When: "No other load balancer serves the Service", find: loadBalancerIP,
		Text: "has no effect: the tailnet assigns the address; remove it, and use the MagicDNS name"},
	{Fields: []string{"spec.loadBalancerIP", "spec.externalTrafficPolicy"}, Uses: Backend, Effect: Harmless,
		Text: "They apply to the Service's own load balancer"},
	{Fields: []string{"spec.externalIPs"}, Uses: Exposed | Backend, Effect: Harmless,
		Text: "Kubernetes serves these addresses. They are not on the tailnet"},
	{Fields: []string{"spec.externalIPs"}, Uses: Egress, Effect: Warned, find: externalIPs,
		Text: "has no effect: Pods reach the tailnet host by the Service's name"},

	{Fields: []string{"spec.externalTrafficPolicy"}, Uses: Exposed, Effect: Warned, When: "`Local`, on a Tailscale load balancer", find: externalLocal,
		Text: "has no effect on tailnet traffic: the app sees the proxy's address, not the client's; an Ingress sends X-Forwarded-For"},
	{Fields: []string{"spec.internalTrafficPolicy"}, Uses: Exposed | Backend, Effect: Warned, When: "`Local`", find: internalLocal,
		Text: "applies to the proxy, so tailnet traffic is dropped unless the proxy's node has an endpoint; use Cluster, or run one on every node"},
	{
		Fields: []string{"spec.sessionAffinity", "spec.sessionAffinityConfig.clientIP.timeoutSeconds"},
		Uses:   Exposed | Backend, Effect: Warned, When: "`ClientIP`", find: clientAffinity,
		Text: "goes by the proxy's address, not the client's, so all the clients of one proxy reach the same Pod",
	},
	{
		Fields: []string{"spec.sessionAffinity", "spec.sessionAffinityConfig.clientIP.timeoutSeconds"},
		Uses:   EgressGroup, Effect: Warned, When: "`ClientIP`", find: clientAffinity,
		Text: "has no effect: each connection may go through any replica of the ProxyGroup",
	},
	{Fields: []string{"spec.trafficDistribution"}, Uses: Exposed | Backend, Effect: Honoured, Text: "Kubernetes prefers endpoints near the proxy"},
	{Fields: []string{"spec.trafficDistribution"}, Uses: EgressGroup, Effect: Warned, find: trafficDistribution,
		Text: "has no effect: each connection may go through any replica of the ProxyGroup"},
	{
		Fields: []string{"spec.sessionAffinity", "spec.sessionAffinityConfig.clientIP.timeoutSeconds", "spec.trafficDistribution"},
		Uses:   EgressSingle, Effect: Harmless, Text: "There is only one proxy to choose",
	},

	// Ingress
	{Fields: []string{"spec.ingressClassName"}, Uses: Ingress, Effect: Limited,
		Text: "The operator serves `--ingress-class`. Any other class that starts with that name draws a warning"},
	{Fields: []string{"spec.tls[].hosts", "spec.rules[].host"}, Uses: Ingress, Effect: Limited,
		Text: "The first label [names the Ingress](ingress.md#the-hostname), in the tailnet's domain. A second name draws a warning"},
	{Fields: []string{"spec.tls[].secretName"}, Uses: Ingress, Effect: Warned, find: secretNames,
		Text: "has no effect: the proxy gets its own certificate through Tailscale"},
	{Fields: []string{"spec.rules[].http.paths[].path", "spec.rules[].http.paths[].pathType"}, Uses: Ingress, Effect: Limited,
		Text: "A wildcard, a regular expression, a repeated path and an `Exact` path that ends in a slash [draw a warning](ingress.md#paths)"},
	{Fields: inBackends("service.name", "service.port.name", "service.port.number"), Uses: Ingress, Effect: Honoured},
	{Fields: inBackends("resource.apiGroup", "resource.kind", "resource.name"), Uses: IngressSingle, Effect: Limited,
		Text: "Only a Service can be a backend. The path answers 502, with a warning"},
	{Fields: inBackends("resource.apiGroup", "resource.kind", "resource.name"), Uses: IngressGroup, Effect: Limited,
		Text: "Only a Service can be a backend. The path is left out, with a warning"},

	// IngressClass
	{Fields: []string{"spec.controller"}, Uses: Class, Effect: Limited,
		Text: "The operator goes by the class's name. Its name with another controller, and its controller under another name, draw a warning"},
	{
		Fields: []string{"spec.parameters.name", "spec.parameters.apiGroup", "spec.parameters.kind", "spec.parameters.namespace", "spec.parameters.scope"},
		Uses:   Class, Effect: Warned, find: parameters,
		Text: "has no effect, unless it names a Gateway in a class of its own: choose a ProxyClass or a ProxyGroup on each Ingress, with tailscale.com/proxy-class or tailscale.com/proxy-group",
	},

	// Annotations that restrict access
	{
		Annotations: []string{
			"*/allowlist-source-range", "*/whitelist-source-range",
			"alb.ingress.kubernetes.io/inbound-cidrs",
			"haproxy.org/allow-list", "haproxy.org/whitelist",
			"haproxy.router.openshift.io/ip_allowlist", "haproxy.router.openshift.io/ip_whitelist",
			"service.beta.kubernetes.io/load-balancer-source-ranges", "service.beta.kubernetes.io/azure-allowed-ip-ranges",
		},
		Uses: Ingress | Exposed | Backend, Effect: Open, When: "It leaves a client out", draws: leavesOut, Text: "Allowed networks",
	},
	{
		Annotations: []string{
			"*/denylist-source-range", "*/blocklist-source-range",
			"alb.ingress.kubernetes.io/security-group*", "alb.ingress.kubernetes.io/scheme",
			"appgw.ingress.kubernetes.io/use-private-ip",
			"haproxy.org/deny-list", "haproxy.org/blacklist",
			"service.beta.kubernetes.io/aws-load-balancer-security-group*", "service.beta.kubernetes.io/azure-allowed-service-tags",
			"service.beta.kubernetes.io/do-loadbalancer-allow-rules", "service.beta.kubernetes.io/do-loadbalancer-deny-rules",
			"service.beta.kubernetes.io/linode-loadbalancer-firewall-*", "service.beta.kubernetes.io/alibaba-cloud-loadbalancer-acl-*",
			"service.cilium.io/src-ranges-policy",
		},
		Uses: Ingress | Exposed | Backend, Effect: Open, When: "Not switched off", draws: switchedOn, Text: "Other limits on the client's address",
	},
	{
		Annotations: []string{
			"*/auth-url", "*/auth-uri", "*/auth-signin", "*/auth-type", "*/auth-secret",
			"*/auth-tls-secret", "*/auth-tls-verify-client", "*/auth-tls-match-cn",
			"alb.ingress.kubernetes.io/auth-idp-*", "alb.ingress.kubernetes.io/jwt-validation", "alb.ingress.kubernetes.io/mutual-authentication",
			"haproxy.org/client-ca", "haproxy-ingress.github.io/oauth", "ingress.kubernetes.io/oauth",
			"ingress.pomerium.io/policy", "ingress.pomerium.io/allowed_*", "ingress.pomerium.io/allow_any_authenticated_user",
			"nginx.com/jwt-key", "nginx.org/basic-auth-secret",
		},
		Uses: Ingress | Exposed | Backend, Effect: Open, When: "Not switched off", draws: switchedOn, Text: "Logins and client certificates",
	},
	{
		Annotations: []string{
			"*-snippet", "*-snippets", "*/enable-modsecurity",
			"alb.ingress.kubernetes.io/waf*", "alb.ingress.kubernetes.io/actions.*", "alb.ingress.kubernetes.io/conditions.*",
			"appgw.ingress.kubernetes.io/waf-policy-for-path", "appprotect.f5.com/*",
			"cloud.google.com/backend-config", "beta.cloud.google.com/backend-config",
			"haproxy-ingress.github.io/config-*", "haproxy-ingress.github.io/waf",
			"k8s.apisix.apache.org/plugin-config-name", "k8s.apisix.apache.org/http-allow-methods", "k8s.apisix.apache.org/http-block-methods",
			"k8s.ngrok.com/traffic-policy", "k8s.ngrok.com/modules",
			"konghq.com/plugins", "konghq.com/methods", "konghq.com/headers.*",
			"nginx.org/policies", "nginx.com/policies",
			"traefik.ingress.kubernetes.io/router.middlewares", "traefik.ingress.kubernetes.io/router.tls.options",
			"zalando.org/skipper-filter", "zalando.org/skipper-predicate",
		},
		Uses: Ingress | Exposed | Backend, Effect: Open, When: "Not switched off", draws: switchedOn,
		Text: "Firewalls, filters, plugins and raw configuration, which often hold a restriction",
	},

	// Other annotations
	{
		Annotations: []string{
			"*/rewrite-target", "nginx.org/rewrites", "haproxy.org/path-rewrite", "konghq.com/strip-path", "konghq.com/rewrite",
			"appgw.ingress.kubernetes.io/backend-path-prefix",
		},
		Uses: Ingress, Effect: Warned, When: "Not switched off", draws: switchedOn,
		Text: "has no effect: the backend gets the whole path, unchanged",
	},
	{
		Annotations: []string{"*/backend-protocol", "nginx.org/ssl-services", "haproxy.org/server-ssl"},
		Uses:        Ingress, Effect: Warned,
		Text: "has no effect: set appProtocol to http or https on the port of the backend Service",
	},
	{
		Annotations: []string{"*/ssl-redirect", "*/force-ssl-redirect", "nginx.org/redirect-to-https", "ingress.cilium.io/force-https"},
		Uses:        Ingress, Effect: Warned,
		Text: "has no effect: port 80 is closed unless tailscale.com/http-redirect or tailscale.com/http-endpoint is set",
	},
	{
		Annotations: []string{"kubernetes.io/ingress.class"},
		Uses:        Ingress, Effect: Warned, When: "It names another class", draws: namesAnotherClass,
		Text: "has no effect on this operator, which goes by spec.ingressClassName; the controller that it names may serve the Ingress too",
	},
	{
		Annotations: []string{
			"alb.ingress.kubernetes.io/*", "alb.networking.azure.io/*", "appgw.ingress.kubernetes.io/*",
			"haproxy.com/*", "haproxy.org/*", "haproxy-ingress.github.io/*", "haproxy.router.openshift.io/*",
			"ingress.cilium.io/*", "ingress.citrix.com/*", "ingress.gcp.kubernetes.io/*", "ingress.kubernetes.io/*", "ingress.pomerium.io/*",
			"k8s.apisix.apache.org/*", "k8s.ngrok.com/*", "konghq.com/*", "kubernetes.io/ingress.*", "networking.gke.io/*",
			"nginx.com/*", "nginx.ingress.kubernetes.io/*", "nginx.org/*", "projectcontour.io/*", "traefik.ingress.kubernetes.io/*",
			"zalando.org/skipper-*",
		},
		Uses: Ingress, Effect: Warned, Text: "has no effect: it is for another ingress controller",
	},
	{
		Annotations: []string{
			"cloud.google.com/load-balancer-type", "io.cilium/lb-ipam-*", "kube-vip.io/*", "lbipam.cilium.io/*",
			"load-balancer.hetzner.cloud/*", "loadbalancer.openstack.org/*", "metallb.io/*", "metallb.universe.tf/*",
			"networking.gke.io/*", "oci.oraclecloud.com/*", "service.beta.kubernetes.io/*",
		},
		Uses: Exposed, Effect: Warned, When: "On a Tailscale load balancer", draws: onOurLoadBalancer,
		Text: "has no effect: it is for another load balancer",
	},
	{
		Annotations: []string{"ingressclass.kubernetes.io/is-default-class"},
		Uses:        Class, Effect: Warned, When: "`true`", draws: isTrue,
		Text: "applies only to Ingresses that are created from now on; to serve an older one that has no class, set its spec.ingressClassName",
	},
}

// inBackends returns the paths of fields in both places where an Ingress has a backend.
func inBackends(fields ...string) []string {
	var paths []string
	for _, backend := range []string{"spec.defaultBackend.", "spec.rules[].http.paths[].backend."} {
		for _, name := range fields {
			paths = append(paths, backend+name)
		}
	}
	return paths
}
