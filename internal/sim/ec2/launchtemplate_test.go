package ec2

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/eks-upgrade/eks-upgrade/internal/sim/clock"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/journal"
	"github.com/eks-upgrade/eks-upgrade/internal/sim/wire"
)

// withTemplates has templates t0, t1 and so on. Only t0 has versions 2 and 3, and its default is 2.
func withTemplates(t *testing.T, count int) *Service {
	t.Helper()
	s := New(clock.New(time.Time{}), &journal.Journal{}, nil, 100)
	for i := range count {
		if _, err := s.CreateLaunchTemplate(fmt.Sprint("t", i), nil); err != nil {
			t.Fatal(err)
		}
	}
	first := s.templates[0]
	first.Default = s.AddVersion(first, nil).Number
	s.AddVersion(first, nil)
	return s
}

func describePage(s *Service, query string) (versionsXML, error) {
	values, err := url.ParseQuery(query)
	if err != nil {
		return versionsXML{}, err
	}
	op, err := s.Prepare(&wire.Request{Action: "DescribeLaunchTemplateVersions", Values: values})
	if err != nil {
		return versionsXML{}, err
	}
	result, err := op.Run()
	page, _ := result.(versionsXML)
	return page, err
}

func TestVersionsOfTheWholeAccount(t *testing.T) {
	s := withTemplates(t, 2)
	for query, want := range map[string][]string{
		"LaunchTemplateVersion.1=$Latest":                                  {"t0 3 false", "t1 1 true"},
		"LaunchTemplateVersion.1=$Default":                                 {"t0 2 true", "t1 1 true"},
		"LaunchTemplateVersion.1=$Latest&LaunchTemplateVersion.2=$Default": {"t0 3 false", "t0 2 true", "t1 1 true"},
	} {
		page, err := describePage(s, query)
		var got []string
		for _, v := range page.Versions {
			got = append(got, fmt.Sprintf("%s %d %t", v.Name, v.Number, v.Default))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
		}
	}
}

func TestVersionsOfTheWholeAccountComeInPages(t *testing.T) {
	s := withTemplates(t, 250)
	for maxResults, want := range map[int][]int{200: {200, 50}, 100: {100, 100, 50}} {
		var page versionsXML
		var sizes []int
		names := map[string]bool{}
		for len(sizes) == 0 || page.Next != "" {
			var err error
			page, err = describePage(s, fmt.Sprintf("LaunchTemplateVersion.1=$Latest&MaxResults=%d&NextToken=%s", maxResults, page.Next))
			if err != nil {
				t.Fatal(err)
			}
			sizes = append(sizes, len(page.Versions))
			for _, v := range page.Versions {
				names[v.Name] = true
			}
		}
		if !slices.Equal(sizes, want) || len(names) != 250 {
			t.Errorf("MaxResults %d: got %d templates in pages of %v, want 250 in %v", maxResults, len(names), sizes, want)
		}
	}
}

func TestBadRequestsForVersionsAreRefused(t *testing.T) {
	s := withTemplates(t, 1)
	for query, want := range map[string]string{
		"":                          "InvalidParameterCombination",
		"LaunchTemplateVersion.1=1": "InvalidParameterCombination",
		"LaunchTemplateVersion.1=$Latest&LaunchTemplateVersion.2=1": "InvalidParameterCombination",
		"LaunchTemplateVersion.1=$Latest&MaxResults=0":              "InvalidParameterValue",
		"LaunchTemplateVersion.1=$Latest&MaxResults=201":            "InvalidParameterValue",
		"LaunchTemplateName=t0&MaxResults=201":                      "InvalidParameterValue",
	} {
		_, err := describePage(s, query)
		var refusal *wire.Error
		if !errors.As(err, &refusal) || refusal.Code != want {
			t.Errorf("%q: got %v, want %s", query, err, want)
		}
	}
}
