package store

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

type option = func(*dynamodb.Options)

// Memory replaces the table where none is installed. It has one writer, so it checks no conditions.
type Memory map[string]item

// GetItem implements [API].
func (m Memory) GetItem(_ context.Context, in *dynamodb.GetItemInput, _ ...option) (*dynamodb.GetItemOutput, error) {
	return &dynamodb.GetItemOutput{Item: m[item(in.Key).get("pk")]}, nil
}

// PutItem implements [API].
func (m Memory) PutItem(_ context.Context, in *dynamodb.PutItemInput, _ ...option) (*dynamodb.PutItemOutput, error) {
	m[item(in.Item).get("pk")] = in.Item
	return &dynamodb.PutItemOutput{}, nil
}

// DeleteItem implements [API].
func (m Memory) DeleteItem(_ context.Context, in *dynamodb.DeleteItemInput, _ ...option) (*dynamodb.DeleteItemOutput, error) {
	delete(m, item(in.Key).get("pk"))
	return &dynamodb.DeleteItemOutput{}, nil
}

// Scan implements [API].
func (m Memory) Scan(context.Context, *dynamodb.ScanInput, ...option) (*dynamodb.ScanOutput, error) {
	out := &dynamodb.ScanOutput{}
	for _, stored := range m {
		out.Items = append(out.Items, stored)
	}
	return out, nil
}
