// Copyright The tailnet-operator Authors.
// SPDX-License-Identifier: Apache-2.0

package cachescope

import (
	"context"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

type trimmer func(runtime.Object)

// newInformer is client-go's, but fills its cache a page at a time, trimming each before it asks for the next. On an API
// server that cannot stream, the first list would otherwise be in memory whole, at several times the cache's size.
func (trim trimmer) newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	whole := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		WatchFuncWithContext: whole.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.ResourceVersion == "0" { // The API server would answer that in one piece, whatever the limit.
				options.ResourceVersion = ""
			}
			options.Limit = min(options.Limit, pageSize)
			page, err := whole.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return page, apimeta.EachListItem(page, func(item runtime.Object) error {
				trim(item)
				return nil
			})
		},
	}, kind, resync, indexers)
}

const pageSize = 250
