// Package storetest is a table for tests. Unlike store.Memory, it checks the condition of each write.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// ErrLost is the error of a write that took effect, and whose answer did not arrive.
var ErrLost = errors.New("the answer was lost")

// Item is the attributes of one item.
type Item = map[string]types.AttributeValue

// DynamoDB implements store.API. It is not safe for concurrent use: BeforeWrite stages a race.
type DynamoDB struct {
	Items map[string]Item
	// Writes counts the writes that took effect.
	Writes int
	// Err, if set, is the answer to every call.
	Err error
	// BeforeWrite runs once, just before the next write.
	BeforeWrite func()
	// LoseAnswer makes the next successful write return ErrLost.
	LoseAnswer bool
}

// New returns an empty table.
func New() *DynamoDB { return &DynamoDB{Items: map[string]Item{}} }

// Text is the value of a string or number attribute, or empty.
func Text(value types.AttributeValue) string {
	switch value := value.(type) {
	case *types.AttributeValueMemberS:
		return value.Value
	case *types.AttributeValueMemberN:
		return value.Value
	default:
		return ""
	}
}

// GetItem refuses a read that could be out of date.
func (d *DynamoDB) GetItem(_ context.Context, in *dynamodb.GetItemInput, _ ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error) {
	if !aws.ToBool(in.ConsistentRead) {
		return nil, errors.New("the read is not consistent")
	}
	return &dynamodb.GetItemOutput{Item: d.Items[Text(in.Key["pk"])]}, d.Err
}

// PutItem replaces an item if the condition is met.
func (d *DynamoDB) PutItem(_ context.Context, in *dynamodb.PutItemInput, _ ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error) {
	return &dynamodb.PutItemOutput{}, d.write(Text(in.Item["pk"]), in.Item, in.ConditionExpression, in.ExpressionAttributeValues)
}

// DeleteItem deletes an item if the condition is met.
func (d *DynamoDB) DeleteItem(_ context.Context, in *dynamodb.DeleteItemInput, _ ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error) {
	return &dynamodb.DeleteItemOutput{}, d.write(Text(in.Key["pk"]), nil, in.ConditionExpression, in.ExpressionAttributeValues)
}

// Scan returns a page of items in the order of their keys.
func (d *DynamoDB) Scan(_ context.Context, in *dynamodb.ScanInput, _ ...func(*dynamodb.Options)) (*dynamodb.ScanOutput, error) {
	out := &dynamodb.ScanOutput{}
	for _, key := range slices.Sorted(maps.Keys(d.Items)) {
		if key <= Text(in.ExclusiveStartKey["pk"]) {
			continue
		}
		out.Items = append(out.Items, d.Items[key])
		if len(out.Items) == int(aws.ToInt32(in.Limit)) {
			out.LastEvaluatedKey = Item{"pk": d.Items[key]["pk"]}
			break
		}
	}
	return out, d.Err
}

func (d *DynamoDB) write(key string, next Item, condition *string, values Item) error {
	if race := d.BeforeWrite; race != nil {
		d.BeforeWrite = nil
		race()
	}
	if d.Err != nil {
		return d.Err
	}
	if condition != nil {
		if err := check(*condition, d.Items[key], values); err != nil {
			return err
		}
	}
	d.Writes++
	d.Items[key] = next
	if next == nil {
		delete(d.Items, key)
	}
	if d.LoseAnswer {
		d.LoseAnswer = false
		return ErrLost
	}
	return nil
}

// check evaluates terms of the forms "attribute_not_exists(pk)" and "name = :value", joined by OR.
func check(condition string, stored, values Item) error {
	for term := range strings.SplitSeq(condition, " OR ") {
		name, placeholder, isComparison := strings.Cut(term, " = ")
		switch {
		case term == "attribute_not_exists(pk)":
			if stored == nil {
				return nil
			}
		case !isComparison || values[placeholder] == nil:
			return fmt.Errorf("the test table cannot evaluate %q", term)
		case stored[name] != nil && Text(stored[name]) == Text(values[placeholder]):
			return nil
		}
	}
	return &types.ConditionalCheckFailedException{}
}
