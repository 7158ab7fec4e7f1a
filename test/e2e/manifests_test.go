// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tailnet-operator/tailnet-operator/test/e2e/rig"
)

var _ = DescribeTable("The API server accepts the manifests", func(ctx context.Context, directory string, flags ...string) {
	output := must(cluster.Kubectl(ctx, "", append([]string{"apply", "--dry-run=server", "-k", directory}, flags...)...))
	Expect(output.Stdout).To(ContainSubstring("deployment.apps/" + rig.OperatorDeployment))
	Expect(output.Stderr).NotTo(ContainSubstring("PodSecurity"))
},
	Entry("of the development overlay", "config/overlays/development", "--server-side", "--force-conflicts"),
	Entry("of the production overlay", "config/overlays/production", "--server-side", "--force-conflicts"),
	Entry("of the restricted overlay", "config/overlays/restricted", "--server-side", "--force-conflicts"),
	// This copies each CRD into an annotation, which holds 256 KiB.
	Entry("by client-side apply", "config/default"),
)
