// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

// Package optionalcrd watches kinds whose CRD may be installed or deleted while the manager runs. An ordinary watch
// cannot do that: it keeps the manager from starting if the CRD is absent, and logs errors forever once it is deleted.
package optionalcrd

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	// The API server takes a moment to serve the kind of a new CRD, so the first attempts to watch it are close together.
	firstRetry, maxRetry = 100 * time.Millisecond, 10 * time.Second
	attemptTimeout       = 30 * time.Second
)

var definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// State says whether a kind can be used.
type State int

// The states of a CRD.
const (
	// Absent means that the CRD does not exist, or that the API server does not serve its kind yet.
	Absent State = iota
	// Served means that the kind can be used, and that its objects are cached.
	Served
	// Terminating means that the CRD is being deleted. Its remaining objects are still cached, and none can be created.
	Terminating
)

func (s State) String() string { return [...]string{"Absent", "Served", "Terminating"}[s] }

// Options describes an optional kind.
type Options struct {
	// Name is that of the CRD. The operator needs the right to list and watch this one CRD, and no other.
	Name string
	// Object is an empty object of the kind.
	Object client.Object
	// Cache, if set, limits the watch to some namespaces or labels. The objects are then kept apart from the manager's
	// cache, which cannot limit a kind that is absent when the manager starts.
	Cache *cache.Options
}

// CRD follows one CustomResourceDefinition, and keeps an informer for its kind running while the kind is served.
type CRD struct {
	name   string
	object client.Object
	gvk    schema.GroupVersionKind
	log    logr.Logger

	definition toolscache.SharedIndexInformer
	// changed has a value whenever definition has had an event that the loop has not seen.
	changed chan struct{}
	cache   cache.Cache
	live    client.Reader
	// namespace is one in which the operator may list the kind. It is empty if it may do so everywhere.
	namespace string
	// known is closed once the state has been determined for the first time.
	known chan struct{}
	// uid identifies the CRD for which cache may have an informer. Only the loop uses it.
	uid types.UID

	state atomic.Int32
	// mu orders changes of the state with new subscriptions.
	mu          sync.Mutex
	informer    cache.Informer
	subscribers []subscriber
}

// Follow returns a CRD that starts with the manager. Call it once for each kind.
func Follow(mgr manager.Manager, options Options) (*CRD, error) {
	gvk, err := apiutil.GVKForObject(options.Object, mgr.GetScheme())
	if err != nil {
		return nil, err
	}
	c := &CRD{
		name: options.Name, object: options.Object, gvk: gvk, log: mgr.GetLogger().WithValues("crd", options.Name),
		changed: make(chan struct{}, 1), known: make(chan struct{}), cache: mgr.GetCache(), live: mgr.GetAPIReader(),
	}
	if err := c.watchDefinition(mgr); err != nil {
		return nil, fmt.Errorf("watch CRD %s: %w", c.name, err)
	}
	if options.Cache != nil {
		if err := c.useOwnCache(mgr, *options.Cache); err != nil {
			return nil, fmt.Errorf("set up the cache of %s: %w", c.name, err)
		}
	}
	return c, mgr.Add(everyReplica(c.run))
}

// watchDefinition selects the CRD by name, because RBAC can limit a watch to resourceNames only if it selects one name.
func (c *CRD) watchDefinition(mgr manager.Manager) error {
	api, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	c.definition = metadatainformer.NewFilteredMetadataInformer(api, definitions, "", 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", c.name).String()
	}).Informer()
	notify := func(any) {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
	_, err = c.definition.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: notify, UpdateFunc: func(_, obj any) { notify(obj) }, DeleteFunc: notify})
	return errors.Join(err, c.definition.SetTransform(func(obj any) (any, error) {
		if crd, ok := obj.(*metav1.PartialObjectMetadata); ok {
			crd.Annotations, crd.ManagedFields = nil, nil // kubectl keeps a copy of the whole schema in an annotation.
		}
		return obj, nil
	}))
}

func (c *CRD) useOwnCache(mgr manager.Manager, options cache.Options) (err error) {
	options.Scheme, options.Mapper, options.HTTPClient = mgr.GetScheme(), mgr.GetRESTMapper(), mgr.GetHTTPClient()
	for namespace := range options.DefaultNamespaces {
		c.namespace = namespace
	}
	c.cache, err = cache.New(mgr.GetConfig(), options)
	if err != nil {
		return err
	}
	return mgr.Add(everyReplica(c.cache.Start))
}

// everyReplica is a manager.Runnable that does not wait for the leader's lease, so that a standby has its caches filled.
type everyReplica func(context.Context) error

func (run everyReplica) Start(ctx context.Context) error { return run(ctx) }
func (everyReplica) NeedLeaderElection() bool            { return false }

// Name returns the name of the CRD.
func (c *CRD) Name() string { return c.name }

// State returns the present state. A controller that watches OnChange or Objects does not run before that is known.
func (c *CRD) State() State { return State(c.state.Load()) }

// Installed reports whether the CRD exists and is not being deleted. Unlike Served, that does not depend on whether the
// operator can watch the kind.
func (c *CRD) Installed() bool {
	crd := c.stored()
	return crd != nil && crd.DeletionTimestamp.IsZero()
}

// stored returns nil if the CRD does not exist.
func (c *CRD) stored() *metav1.PartialObjectMetadata {
	obj, _, _ := c.definition.GetStore().GetByKey(c.name) // A store in memory does not fail.
	crd, _ := obj.(*metav1.PartialObjectMetadata)
	return crd
}

func (c *CRD) run(ctx context.Context) error {
	go c.definition.RunWithContext(ctx)
	if !toolscache.WaitForCacheSync(ctx.Done(), c.definition.HasSynced) {
		return nil
	}
	markKnown := sync.OnceFunc(func() { close(c.known) })
	for delay := firstRetry; ; {
		err := c.sync(ctx)
		markKnown()
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(delay)
		}
		if err != nil && delay == maxRetry {
			c.log.Error(err, "Cannot watch the objects of a CRD that exists")
		}
		select {
		case <-ctx.Done():
			return nil
		case <-c.changed:
			delay = firstRetry
		case <-retry:
			delay = min(2*delay, maxRetry)
		}
	}
}

// sync starts or stops the kind's informer to match the CRD.
func (c *CRD) sync(ctx context.Context) error {
	crd := c.stored()
	if c.uid != "" && (crd == nil || crd.UID != c.uid) {
		c.publish(Absent, nil)
		// A kind that was never served has no informer, and the REST mapper does not know it.
		if err := c.cache.RemoveInformer(ctx, c.object); err != nil && !apimeta.IsNoMatchError(err) {
			return err
		}
		c.uid = ""
	}
	if crd == nil {
		return nil
	}

	c.uid = crd.UID
	informer := c.informer // Only this goroutine changes it.
	if informer == nil {
		var err error
		informer, err = c.startInformer(ctx)
		if err != nil {
			return err
		}
	}
	if crd.DeletionTimestamp.IsZero() {
		c.publish(Served, informer)
	} else {
		c.publish(Terminating, informer)
	}
	return nil
}

// startInformer returns the kind's informer once it has synced.
func (c *CRD) startInformer(ctx context.Context) (cache.Informer, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	// An informer that starts before the kind is served would log errors, back off, and hold up the rest of its cache.
	var probe metav1.PartialObjectMetadataList
	probe.SetGroupVersionKind(c.gvk.GroupVersion().WithKind(c.gvk.Kind + "List"))
	if err := c.live.List(ctx, &probe, client.InNamespace(c.namespace), client.Limit(1)); err != nil {
		return nil, err
	}
	informer, err := c.cache.GetInformer(ctx, c.object)
	if err == nil && !toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		err = ctx.Err()
	}
	return informer, err
}

// publish sets the state before it tells the subscribers, so that the passes that they queue see the new state.
func (c *CRD) publish(state State, informer cache.Informer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state == c.State() {
		return
	}
	c.log.Info("The state of an optional CRD changed", "state", state.String())
	started := c.informer == nil
	c.informer = informer
	c.state.Store(int32(state))
	for _, s := range c.subscribers {
		if started {
			s.informerStarted(informer)
		}
		s.stateChanged()
	}
}
