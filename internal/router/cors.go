// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package router

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tailnet-operator/tailnet-operator/internal/routetable"
)

func isPreflight(request *http.Request) bool {
	return request.Method == http.MethodOptions && request.Header.Get("Origin") != "" && request.Header.Get("Access-Control-Request-Method") != ""
}

// allowOrigin replaces the CORS headers of a response, and reports whether the request's origin is allowed. It names the
// origin and never says *, which browsers refuse together with credentials.
func allowOrigin(cors *routetable.CORS, request, response http.Header) bool {
	maps.DeleteFunc(response, func(name string, _ []string) bool { return strings.HasPrefix(name, "Access-Control-") })
	response.Add("Vary", "Origin")
	origin := request.Get("Origin")
	if origin == "" || !slices.ContainsFunc(cors.Origins, func(allowed string) bool { return coversOrigin(allowed, origin) }) {
		return false
	}
	response.Set("Access-Control-Allow-Origin", origin)
	if cors.Credentials {
		response.Set("Access-Control-Allow-Credentials", "true")
	}
	setList(response, "Access-Control-Expose-Headers", cors.Expose, "*")
	return true
}

func answerPreflight(cors *routetable.CORS, request, response http.Header) {
	if !allowOrigin(cors, request, response) {
		return
	}
	setList(response, "Access-Control-Allow-Methods", cors.Methods, request.Get("Access-Control-Request-Method"))
	setList(response, "Access-Control-Allow-Headers", cors.Headers, strings.Join(request.Values("Access-Control-Request-Headers"), ", "))
	response.Set("Access-Control-Max-Age", strconv.Itoa(int(cors.MaxAge)))
}

// setList sets a header to a list, or to all if the list has a *.
func setList(header http.Header, name string, list []string, all string) {
	if !slices.Contains(list, "*") {
		all = strings.Join(list, ", ")
	}
	if all != "" {
		header.Set(name, all)
	}
}

func coversOrigin(allowed, origin string) bool {
	if allowed == "*" {
		return true
	}
	allowed, origin = plainOrigin(allowed), plainOrigin(origin)
	before, after, wild := strings.Cut(allowed, "*")
	if !wild {
		return allowed == origin
	}
	middle, starts := strings.CutPrefix(origin, before)
	middle, ends := strings.CutSuffix(middle, after)
	return starts && ends && middle != "" && !strings.ContainsAny(middle, ":/")
}

// plainOrigin returns an origin in lower case, without the port that its scheme implies.
func plainOrigin(origin string) string {
	origin = strings.ToLower(origin)
	scheme, _, _ := strings.Cut(origin, ":")
	return strings.TrimSuffix(origin, ":"+strconv.Itoa(int(defaultPorts[scheme])))
}
