package kube

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// pageSize bounds memory. A page that is too large for the relay is asked for again in smaller ones.
const pageSize = 500

// Each calls visit for every item of a list, one page at a time. Item is the list's element type.
func Each[Item any, List runtime.Object](
	ctx context.Context, what string, list func(context.Context, metav1.ListOptions) (List, error), options metav1.ListOptions, visit func(*Item),
) error {
	options.Limit = pageSize
	for {
		page, err := list(ctx, options)
		if apierrors.IsRequestEntityTooLargeError(err) && options.Limit > 1 {
			options.Limit = (options.Limit + 3) / 4
			continue
		}
		if err == nil {
			options.Continue, err = visitPage(page, visit)
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", what, err)
		}
		if options.Continue == "" {
			return nil
		}
	}
}

// visitPage visits a page's items, and returns the token of the next page.
func visitPage[Item any](page runtime.Object, visit func(*Item)) (next string, _ error) {
	err := meta.EachListItem(page, func(o runtime.Object) error {
		item, ok := any(o).(*Item)
		if !ok {
			return fmt.Errorf("the list contains a %T", o)
		}
		visit(item)
		return nil
	})
	if err != nil {
		return "", err
	}
	return meta.NewAccessor().Continue(page)
}

// All returns every item of a list.
func All[Item any, List runtime.Object](
	ctx context.Context, what string, list func(context.Context, metav1.ListOptions) (List, error), options metav1.ListOptions,
) (items []*Item, _ error) {
	err := Each(ctx, what, list, options, func(item *Item) { items = append(items, item) })
	return items, err
}
