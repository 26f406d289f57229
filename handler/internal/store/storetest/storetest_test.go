package storetest_test

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/store/storetest"
)

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

// A condition that the table cannot evaluate must not pass, or the tests of leases would prove nothing.
func TestAWriteTakesEffectOnlyIfItsConditionIsMet(t *testing.T) {
	for condition, want := range map[string]struct{ written, conflict bool }{
		"revision = :same": {written: true},
		"attribute_not_exists(pk) OR revision = :same": {written: true},
		"attribute_not_exists(pk)":                     {conflict: true},
		"revision = :other":                            {conflict: true},
		"absent = :empty":                              {conflict: true},
		"revision = :undefined":                        {},
		"revision <> :other":                           {},
	} {
		db := storetest.New()
		db.Items["key"] = storetest.Item{"pk": text("key"), "revision": text("1")}
		_, err := db.PutItem(t.Context(), &dynamodb.PutItemInput{
			Item:                      storetest.Item{"pk": text("key"), "revision": text("2")},
			ConditionExpression:       &condition,
			ExpressionAttributeValues: storetest.Item{":same": text("1"), ":other": text("0"), ":empty": text("")},
		})
		written := storetest.Text(db.Items["key"]["revision"]) == "2"
		conflict := errors.As(err, new(*types.ConditionalCheckFailedException))
		if written != want.written || conflict != want.conflict || (err == nil) != want.written {
			t.Errorf("%s: written is %t; error: %v", condition, written, err)
		}
	}
}

func TestAnInconsistentReadIsRejected(t *testing.T) {
	if _, err := storetest.New().GetItem(t.Context(), &dynamodb.GetItemInput{}); err == nil {
		t.Error("it was answered")
	}
}
