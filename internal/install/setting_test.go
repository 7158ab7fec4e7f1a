// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package install_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/tailnet-operator/tailnet-operator/internal/install"
)

func TestSettingIn(t *testing.T) {
	variable := []corev1.EnvVar{{Name: "PROXY_TAGS", Value: " tag:env "}}
	for _, c := range []struct {
		setting   install.Setting
		container corev1.Container
		want      string
	}{
		{install.ProxyTags, corev1.Container{}, "tag:k8s"},
		{install.ProxyTags, corev1.Container{Env: []corev1.EnvVar{{Name: "PROXY_TAGS"}}}, "tag:k8s"},
		{install.ProxyTags, corev1.Container{Env: variable}, "tag:env"},
		{install.ProxyTags, corev1.Container{Env: variable, Args: []string{"--proxy-tags=tag:a", "-proxy-tags", "tag:b"}}, "tag:b"},
		{install.ProxyTags, corev1.Container{Command: []string{"/manager", "--proxy-tags=tag:a"}, Args: []string{"--proxy-tags-x=1"}}, "tag:a"},
		{install.DefaultLoadBalancer, corev1.Container{Args: []string{"--default-load-balancer", "--leader-elect"}}, "true"},
		{install.PriorityClass, corev1.Container{Args: []string{"--", "x"}}, ""},
	} {
		NewWithT(t).Expect(c.setting.In(&c.container)).To(Equal(c.want), "%+v", c.container)
	}
}
