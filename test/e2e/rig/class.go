// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package rig

import "fmt"

// ProxyClass returns the YAML of a class called $NS-name, given its spec as a YAML flow mapping.
func ProxyClass(name, spec string) string {
	return fmt.Sprintf(`
apiVersion: proxy.tailscale.com/v1alpha1
kind: ProxyClass
metadata: {name: $NS-%s}
spec: %s`, name, spec)
}

// LoadBalancer returns the YAML of a Service with a proxy of its own, of the class $NS-class unless that is empty. It
// leads to Echo("web"), with HTTP on 80 and the raw port over TCP and UDP.
func LoadBalancer(name, class string) string {
	if class != "" {
		class = "tailscale.com/proxy-class: $NS-" + class
	}
	return loadBalancer(name, class)
}

func loadBalancer(name, annotation string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata:
  name: %s
  annotations: {%s}
spec:
  type: LoadBalancer
  loadBalancerClass: tailscale
  selector: {app: web}
  ports:
  - {name: http, port: 80, targetPort: 8080}
  - {name: tcp, port: 9000}
  - {name: udp, port: 9000, protocol: UDP}`, name, annotation)
}
