// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package resilience

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tailnet-operator/tailnet-operator/test/faketailnet"
	"github.com/tailnet-operator/tailnet-operator/test/fixture"
	"github.com/tailnet-operator/tailnet-operator/test/testenv"
)

// This file has what admins do that must not cost a device.

// copySuffix ends the name of each Secret that is a copy.
const copySuffix = "-20261226"

// anchor has a device throughout a history. With none on record, any credentials would be right.
var anchor = object{kind: connector, name: "anchor", replicas: 1}

// proxies returns the names of the proxies that an object asks for itself.
func (o object) proxies() []string {
	var names []string
	for ordinal := range o.devices() {
		if o.name != "" && !o.off && o.group == "" {
			names = append(names, fmt.Sprint(o.owner().FleetName(), "-", ordinal))
		}
	}
	return names
}

// deviceWatch checks that a device whose owner still wants it is never deleted.
type deviceWatch struct {
	// givenUp has the replicas that their owners have not wanted at some time since the last check.
	givenUp sets.Set[string]
	// accounted has the keys whose devices are known to be gone.
	accounted sets.Set[string]
}

func newDeviceWatch() deviceWatch {
	c := deviceWatch{givenUp: sets.New[string](), accounted: sets.New[string]()}
	for _, key := range env.Tailnet.Keys() {
		c.accounted.Insert(key.ID)
	}
	return c
}

func (c deviceWatch) note(before, after object) {
	c.givenUp.Insert(sets.New(before.proxies()...).Delete(after.proxies()...).UnsortedList()...)
}

// check needs the manager to have caught up with w.
func (c deviceWatch) check(w world) {
	GinkgoHelper()
	for _, key := range env.Tailnet.Keys(faketailnet.KeyUsed) {
		if _, exists := env.Tailnet.Device(key.DeviceID); exists || c.accounted.Has(key.ID) {
			continue
		}
		c.accounted.Insert(key.ID)
		Expect(slices.ContainsFunc(c.givenUp.UnsortedList(), func(replica string) bool { return strings.HasPrefix(key.Description, replica+"-") })).
			To(BeTrue(), "the device of %q was deleted while its owner wanted it", key.Description)
	}
	for _, o := range w {
		c.givenUp.Delete(o.proxies()...)
	}
}

// useCredentials gives the operator the OAuth client of another tailnet, or its own again.
func (s *stage) useCredentials(wrong bool) {
	if s.putBack != nil {
		s.putBack()
	}
	if s.putBack = nil; wrong {
		s.putBack = s.neighbour.UseCredentials()
	}
	wire.touch()
}

// copySecrets saves each Secret that an object's proxies have now under another name, labels and all.
func (s *stage) copySecrets(o object) {
	GinkgoHelper()
	for _, secret := range env.FleetFor(o.owner()).Secrets() {
		if name := secret.GetName(); !strings.HasSuffix(name, copySuffix) && !s.copies.Has(name+copySuffix) {
			secret.SetName(name + copySuffix)
			env.Create(fixture.Stripped(secret))
			s.copies.Insert(secret.GetName())
		}
	}
}

func (s *stage) expectCopiesUntouched() {
	GinkgoHelper()
	for name := range s.copies {
		Expect(env.Refresh(&corev1.Secret{ObjectMeta: fixture.InProxyNamespace(name)})).To(Succeed())
	}
}

// catchUp lifts the faults, and waits until the manager has done all that the world calls for.
func (s *stage) catchUp() {
	GinkgoHelper()
	env.Tailnet.ClearFaults()
	s.useCredentials(false)
	s.settle(s.world.expect().check)
	s.deviceWatch.check(s.world)
}

// restore deletes an object and its proxies by force, and brings them back from a backup in the order that seed gives.
// It starts and ends with a manager that has caught up, since what vanishes half-way through a change is kept for an hour.
func (s *stage) restore(o object, seed uint64) {
	GinkgoHelper()
	s.catchUp()
	fleet, owner := env.FleetFor(o.owner()), o.blank()
	saved := env.Saved(slices.DeleteFunc(append(fleet.Secrets(), owner), func(obj client.Object) bool { return s.copies.Has(obj.GetName()) })...)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(saved), func(i, j int) { saved[i], saved[j] = saved[j], saved[i] })
	addresses := serviceAddresses()

	wire.halt()
	env.KillManager()
	env.ForceDelete(owner)
	fleet.Halt()
	env.ForceDelete(slices.DeleteFunc(slices.Clone(saved), func(obj client.Object) bool { return obj.GetNamespace() != testenv.ProxyNamespace })...)
	s.restart()
	for _, obj := range saved {
		GinkgoWriter.Printf("  restoring %T %s\n", obj, obj.GetName())
		s.await(func(reading) error { return client.IgnoreAlreadyExists(env.Client.Create(GinkgoT().Context(), obj)) })
		s.giveHeadStart(2)
	}
	s.catchUp()
	Expect(serviceAddresses()).To(Equal(addresses))
}

func serviceAddresses() []string {
	var all []string
	for _, service := range env.Tailnet.Services() {
		all = append(all, fmt.Sprint(service.Name, service.Addrs))
	}
	return all
}
