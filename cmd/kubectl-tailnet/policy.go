// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tailnet-operator/tailnet-operator/internal/intent"
)

func (p plugin) policy() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Print what the tailnet policy file needs",
		Long: "Print the tagOwners, autoApprovers and nodeAttrs that this cluster's objects need, to merge into the tailnet policy file.\n" +
			"It prints grants only for Gateways, API server proxies, Recorders and PeerRelays, and those are for empty groups: whom to let in is your decision.",
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	output := addOutputFlag(cmd)
	output.name = "json"
	tailnetName := cmd.Flags().String("tailnet", "", "The Tailnet object to print it for. If it is empty, the default tailnet")
	operatorTag := cmd.Flags().String("operator-tag", "tag:k8s-operator", "The tag of the operator's OAuth client")
	headscale := cmd.Flags().Bool("headscale", false, "Leave out what Headscale rejects. If it is not given, a custom login server is asked whether it is Headscale")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		tags, err := intent.ParseTags(*operatorTag)
		if err != nil || len(tags) != 1 {
			return fmt.Errorf("--operator-tag %q must be one tag, such as tag:k8s-operator", *operatorTag)
		}
		cluster, err := p.read(cmd.Context(), "")
		if err != nil {
			return err
		}
		warnOfHidden(cmd, cluster)
		policy, err := cluster.Policy(*tailnetName, tags[0])
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("headscale") {
			if *headscale, err = cluster.IsHeadscale(cmd.Context(), *tailnetName); err != nil {
				warn(cmd, "%v; if it is Headscale, add --headscale", err)
			}
		}
		if *headscale {
			for _, feature := range policy.FitHeadscale() {
				warn(cmd, "this leaves out what Headscale does not have: %s", feature)
			}
		}
		for _, warning := range policy.Warnings() {
			warn(cmd, "%s", warning)
		}
		return render(cmd, output, policy, nil)
	}
	return cmd
}
