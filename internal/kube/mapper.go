// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package kube

import (
	"net/http"
	"strings"
	"sync"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// NewMapper returns controller-runtime's REST mapper with a cache. Every cached read asks the mapper about a kind, and it
// would otherwise search all API groups each time.
func NewMapper(config *rest.Config, httpClient *http.Client) (apimeta.RESTMapper, error) {
	mapper, err := apiutil.NewDynamicRESTMapper(config, httpClient)
	return &rememberingMapper{RESTMapper: mapper}, err
}

type rememberingMapper struct {
	apimeta.RESTMapper
	// found holds a *apimeta.RESTMapping for each schema.GroupVersionKind.
	found sync.Map
}

func (m *rememberingMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*apimeta.RESTMapping, error) {
	key := kind.WithVersion(strings.Join(versions, ","))
	if mapping, known := m.found.Load(key); known {
		return mapping.(*apimeta.RESTMapping), nil
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		m.found.Store(key, mapping)
	}
	return mapping, err
}
