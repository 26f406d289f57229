package cloud

import "context"

// Paginator is any of the SDK's paginators.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// Collect reads every page and returns the items of all.
func Collect[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], items func(*Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}
