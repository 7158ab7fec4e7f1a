name: Set up
description: Install Go and micromamba, and load the kernel modules of the sandbox. The Makefile installs everything else.
runs:
  using: composite
  steps:
  - uses: actions/setup-go@v6
    with:
      go-version-file: go.mod
  - uses: mamba-org/setup-micromamba@v2
    with:
      init-shell: none
  - run: sudo modprobe --all br_netfilter tun overlay nf_tables
    shell: bash
