package hbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"sqoop/internal/retry"
)

var (
	tableName  = regexp.MustCompile(`^(?:([\pL\pN_]+):)?([\pL\pN_][\pL\pN_.-]*)$`)
	familyName = regexp.MustCompile(`^[^.:/\\[:cntrl:]][^:/\\[:cntrl:]]{0,126}$`)
)

// Target is a column family of a table.
type Target struct{ Table, Family string }

// Validate applies HBase's rules for names.
func (t Target) Validate() error {
	switch {
	case !tableName.MatchString(t.Table):
		return fmt.Errorf("%q is not the name of an HBase table; write NAME or NAMESPACE:NAME, of letters, digits, _, - and dots", t.Table)
	case !familyName.MatchString(t.Family) || len(t.Family) > 127:
		return fmt.Errorf("%q is not the name of a column family, "+
			"which has at most 127 bytes, no colon or slash, and no dot first", t.Family)
	}
	return nil
}

func (t Target) name() *pb.TableName {
	match := tableName.FindStringSubmatch(t.Table)
	return &pb.TableName{Namespace: []byte(cmp.Or(match[1], "default")), Qualifier: []byte(match[2])}
}

// metaName is the table's name in hbase:meta.
func (t Target) metaName() string { return strings.TrimPrefix(t.Table, "default:") }

func (c *Client) askMaster(ctx context.Context, method string, request, response proto.Message) error {
	return c.retry(ctx, func() error {
		address, err := c.serverAt(ctx, "master")
		if err != nil {
			return err
		}
		conn, err := c.dial(ctx, address, master)
		if err != nil {
			return err
		}
		defer conn.close()
		return conn.call(ctx, method, request, response)
	})
}

// Inspect reports which of the table and its family exist. It gives up on a cluster sooner than a write does.
func (c *Client) Inspect(ctx context.Context, t Target) (hasTable, hasFamily bool, err error) {
	const retries = 6
	brief := *c
	brief.retries = min(c.retries, retries)
	request := &pb.GetTableDescriptorsRequest{TableNames: []*pb.TableName{t.name()}}
	found := &pb.GetTableDescriptorsResponse{}
	err = brief.askMaster(ctx, "GetTableDescriptors", request, found)
	if err != nil || len(found.TableSchema) == 0 {
		return false, false, err
	}
	isOurs := func(f *pb.ColumnFamilySchema) bool { return string(f.Name) == t.Family }
	return true, slices.ContainsFunc(found.TableSchema[0].ColumnFamilies, isOurs), nil
}

// Create makes the table, or only its family. Another run may make it at the same time.
func (c *Client) Create(ctx context.Context, t Target, hasTable bool) error {
	family := &pb.ColumnFamilySchema{Name: []byte(t.Family)}
	nonce := rand.Uint64() // by which the master knows a repeated call
	// Both calls answer with a procedure's number alone.
	var started pb.CreateTableResponse
	var err error
	if hasTable {
		err = c.askMaster(ctx, "AddColumn", &pb.AddColumnRequest{
			TableName:      t.name(),
			ColumnFamilies: family,
			NonceGroup:     &nonce,
			Nonce:          &nonce,
		}, &started)
	} else {
		schema := &pb.TableSchema{TableName: t.name(), ColumnFamilies: []*pb.ColumnFamilySchema{family}}
		err = c.askMaster(ctx, "CreateTable", &pb.CreateTableRequest{TableSchema: schema, NonceGroup: &nonce, Nonce: &nonce}, &started)
	}
	if err == nil {
		err = c.awaitProcedure(ctx, started.GetProcId())
	}
	if _, hasFamily, _ := c.Inspect(ctx, t); hasFamily {
		return nil
	}
	return cmp.Or(err, errors.New("the master did not create it; see its log"))
}

func (c *Client) awaitProcedure(ctx context.Context, id uint64) error {
	const longest = 10 * time.Minute
	ctx, cancel := context.WithTimeoutCause(ctx, longest, fmt.Errorf("the master's procedure %d has not ended after %v", id, longest))
	defer cancel()
	backoff := retry.Backoff{First: 50 * time.Millisecond, Longest: time.Second, Factor: 2}
	for polls := 1; ; polls++ {
		var result pb.GetProcedureResultResponse
		if err := c.askMaster(ctx, "getProcedureResult", &pb.GetProcedureResultRequest{ProcId: &id}, &result); err != nil {
			return err
		}
		if thrown := result.GetException().GetGenericException(); thrown != nil {
			return remoteError(thrown.GetClassName(), thrown.GetMessage(), true)
		}
		if result.GetState() != pb.GetProcedureResultResponse_RUNNING {
			return nil
		}
		if err := retry.Pause(ctx, backoff.After(polls)); err != nil {
			return err
		}
	}
}
