// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package restore

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	haingressv1alpha1 "github.com/tailnet-operator/tailnet-operator/api/ha-ingress/v1alpha1"
	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
)

// installation is one owner of each kind, and a backup of them.
type installation struct {
	cluster *fixture.Suite
	fleets  []fixture.Fleet
	// These are as they were saved. generated is the TailscaleService of the Ingress on the group.
	owners, secrets []client.Object
	generated       client.Object
	// identities is what a restore has to keep.
	identities []string
}

func install(cluster *fixture.Suite) *installation {
	GinkgoHelper()
	group := cluster.IngressGroup(hostname("group"), 2)
	singles := []client.Object{
		cluster.LoadBalancer("db", nil), cluster.Ingress("blog", nil, fixture.Prefix("/", "web")), fixture.Connector(hostname("router"), "10.0.0.0/8"),
	}
	owners := append(slices.Clone(singles), group.Object, cluster.TailscaleService("api", group.Object.Name),
		cluster.Ingress("shop", fixture.Annotations{"tailscale.com/proxy-group": group.Object.Name}, fixture.Prefix("/", "web")))
	cluster.Create(cluster.Service("web", nil))
	cluster.Create(owners...)
	cluster.AwaitServing(owners...)

	in := &installation{cluster: cluster, fleets: []fixture.Fleet{group.Fleet}, owners: cluster.Saved(owners...)}
	in.generated = cluster.Saved(&haingressv1alpha1.TailscaleService{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "ingress-shop"}})[0]
	for _, single := range singles {
		in.fleets = append(in.fleets, cluster.FleetOf(single))
	}
	for _, fleet := range in.fleets {
		in.secrets = append(in.secrets, cluster.Saved(fleet.Secrets()...)...)
	}
	in.identities = identities()
	return in
}

// identities describes every device, auth key and Tailscale Service.
func identities() []string {
	all := []string{fmt.Sprint(len(env.Tailnet.Keys()), " keys")}
	for _, device := range env.Tailnet.Devices() {
		all = append(all, fmt.Sprint("device ", device.ID, device.Name, device.Addresses, device.Tags))
	}
	for _, service := range env.Tailnet.Services() {
		all = append(all, fmt.Sprint("Service ", service.Name, service.Addrs))
	}
	return all
}

// lose deletes everything by force. The manager must be down.
func (in *installation) lose() {
	GinkgoHelper()
	in.cluster.ForceDelete(append(slices.Clone(in.owners), in.generated)...)
	for _, fleet := range in.fleets {
		fleet.Wipe()
	}
}

// expectBack waits until restored owners serve with the identities that they had.
func (in *installation) expectBack(restored []client.Object, certificateOrders int) {
	GinkgoHelper()
	env.AwaitServing(restored...)
	awaitSweeps(env.Tailnet)
	Expect(identities()).To(Equal(in.identities))
	for _, name := range []string{"shop-ingress", "blog-ingress"} {
		Expect(env.Proxies.Issuance(hostname(name)+"."+faketailnet.DefaultDomain).Orders).To(Equal(certificateOrders), name)
	}
}
