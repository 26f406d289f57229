package parallel_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/parallel"
)

func TestResultsAreInTheOrderOfTheItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := parallel.Map(t.Context(), []int{3, 1, 2}, func(_ context.Context, n int) (int, error) {
			time.Sleep(time.Duration(n) * time.Second)
			return 10 * n, nil
		})
		if err != nil || !slices.Equal(got, []int{30, 10, 20}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestEightCallsRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		release := make(chan struct{})
		done := make(chan error)
		go func() {
			done <- parallel.Each(t.Context(), make([]int, 20), func(context.Context, int) error {
				started.Add(1)
				<-release
				return nil
			})
		}()
		synctest.Wait()
		if n := started.Load(); n != 8 {
			t.Errorf("%d calls run at once", n)
		}
		close(release)
		if err := <-done; err != nil || started.Load() != 20 {
			t.Errorf("%d calls ran; error: %v", started.Load(), err)
		}
	})
}

func TestTheFirstErrorCancelsTheOtherCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		denied := errors.New("denied")
		got, err := parallel.Map(t.Context(), []error{nil, denied, nil}, func(ctx context.Context, err error) (int, error) {
			if err != nil {
				return 0, err
			}
			<-ctx.Done()
			return 1, ctx.Err()
		})
		if got != nil || !errors.Is(err, denied) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestAPanicBecomesAnErrorWithItsStack(t *testing.T) {
	err := parallel.Each(t.Context(), []string{"a fault"}, func(_ context.Context, text string) error { panic(text) })
	caught, ok := errors.AsType[*parallel.Panic](err)
	if !ok || !strings.HasSuffix(err.Error(), "a fault") || !strings.Contains(caught.Stack, "parallel_test.go") {
		t.Errorf("got %#v", err)
	}
}
