// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package nameserver

// AnswerPacket is what the UDP loop does with each packet.
func (h *Handler) AnswerPacket(packet, buffer []byte) []byte { return h.answerPacket(packet, buffer) }
