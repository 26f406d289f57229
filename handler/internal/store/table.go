package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/eks-upgrade/eks-upgrade/handler/internal/spec"
)

// format is the version of an item's layout. Items of a later one are never touched.
const format = 1

const clusterPrefix = "cluster#"

// API is the part of DynamoDB that this package calls.
type API interface {
	dynamodb.ScanAPIClient
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
}

// Table is the state table.
type Table struct {
	API  API
	Name string
	Now  func() time.Time
}

type item map[string]types.AttributeValue

func key(cluster string) item { return item{"pk": text(clusterPrefix + cluster)} }

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

func (i item) get(name string) string {
	switch value := i[name].(type) {
	case *types.AttributeValueMemberS:
		return value.Value
	case *types.AttributeValueMemberN:
		return value.Value
	default:
		return ""
	}
}

// Read returns a cluster's state, which is empty if none is stored.
func (t Table) Read(ctx context.Context, cluster string) (*State, error) {
	state, _, err := t.read(ctx, cluster)
	return state, err
}

func (t Table) read(ctx context.Context, cluster string) (state *State, revision string, err error) {
	out, err := t.API.GetItem(ctx, &dynamodb.GetItemInput{TableName: &t.Name, Key: key(cluster), ConsistentRead: aws.Bool(true)})
	if err == nil {
		state, err = decode(out.Item)
	}
	if err != nil {
		return nil, "", fmt.Errorf("reading table %s: %w", t.Name, err)
	}
	return state, item(out.Item).get("revision"), nil
}

// List returns one page of resources, and a token for the next if there may be more.
func (t Table) List(ctx context.Context, token string) (ids []spec.Identifier, next string, err error) {
	in := &dynamodb.ScanInput{TableName: &t.Name, ConsistentRead: aws.Bool(true), Limit: aws.Int32(100)}
	if token != "" {
		in.ExclusiveStartKey = item{"pk": text(token)}
	}
	out, err := t.API.Scan(ctx, in)
	if err != nil {
		return nil, "", fmt.Errorf("listing table %s: %w", t.Name, err)
	}
	for _, stored := range out.Items {
		cluster, ok := strings.CutPrefix(item(stored).get("pk"), clusterPrefix)
		if !ok {
			continue
		}
		state, err := decode(stored)
		if err != nil {
			return nil, "", fmt.Errorf("listing table %s: %w", t.Name, err)
		}
		for _, scope := range slices.Sorted(maps.Keys(state.Records)) {
			ids = append(ids, spec.Identifier{ClusterName: cluster, Scope: scope})
		}
	}
	return ids, item(out.LastEvaluatedKey).get("pk"), nil
}

func decode(stored item) (*State, error) {
	state := &State{Records: map[spec.Scope]*Record{}}
	if len(stored) == 0 {
		return state, nil
	}
	if stored.get("format") != strconv.Itoa(format) {
		return nil, fmt.Errorf("item %s has format %q, which only a later release can read; install that release again", stored.get("pk"), stored.get("format"))
	}
	if err := json.Unmarshal([]byte(stored.get("state")), state); err != nil {
		return nil, fmt.Errorf("item %s is damaged (%w); delete it, and the next stack update rebuilds it", stored.get("pk"), err)
	}
	return state, nil
}

func encode(cluster, revision string, state *State) (item, error) {
	body, err := json.Marshal(state)
	stored := key(cluster)
	stored["format"] = &types.AttributeValueMemberN{Value: strconv.Itoa(format)}
	stored["revision"] = text(revision)
	stored["state"] = text(string(body))
	return stored, err
}
