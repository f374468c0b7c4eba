package hbase

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"
)

// region holds the keys from start up to end, which is empty for the last.
type region struct {
	name, start, end []byte
	server           string
}

// regions are sorted. While one splits or moves, its keys are in none.
type regions []*region

func (rs regions) find(key []byte) *region {
	i, isStart := slices.BinarySearchFunc(rs, key, func(r *region, key []byte) int { return bytes.Compare(r.start, key) })
	if !isStart {
		i--
	}
	if i < 0 || len(rs[i].end) > 0 && bytes.Compare(key, rs[i].end) >= 0 {
		return nil
	}
	return rs[i]
}

func byName(name []byte) *pb.RegionSpecifier {
	return &pb.RegionSpecifier{Type: pb.RegionSpecifier_REGION_NAME.Enum(), Value: name}
}

// locate reads all of a table's rows in hbase:meta.
func (c *Client) locate(ctx context.Context, t Target) (found regions, err error) {
	address, err := c.serverAt(ctx, "meta-region-server")
	if err != nil {
		return nil, err
	}
	conn, err := c.dial(ctx, address, reading)
	if err != nil {
		return nil, err
	}
	defer conn.close()
	// The row of the table's own state comes just before its regions'.
	scan := &pb.Scan{StartRow: []byte(t.metaName()), StopRow: []byte(t.metaName() + " ,,"), Column: []*pb.Column{
		{Family: []byte("info"), Qualifier: [][]byte{[]byte("regioninfo"), []byte("server")}}, {Family: []byte("table")},
	}}
	request := &pb.ScanRequest{Region: byName([]byte("hbase:meta,,1")), Scan: scan, NumberOfRows: new(uint32(1000))}
	for {
		var response pb.ScanResponse
		if err := conn.call(ctx, "Scan", request, &response); err != nil {
			return nil, err
		}
		for _, row := range response.Results {
			r, err := readRegion(t, row.Cell)
			if err != nil {
				return nil, err
			}
			if r != nil {
				found = append(found, r)
			}
		}
		request = &pb.ScanRequest{ScannerId: response.ScannerId, NumberOfRows: request.NumberOfRows}
		if !response.GetMoreResults() || !response.GetMoreResultsInRegion() {
			request.CloseScanner = new(true)
			request.NumberOfRows = nil
			_ = conn.call(ctx, "Scan", request, &response) // it may have closed by itself
			return found, nil
		}
	}
}

// readRegion returns nil for a region that takes no rows.
func readRegion(t Target, cells []*pb.Cell) (*region, error) {
	const enabled = "\x08\x00"
	r := &region{}
	info := &pb.RegionInfo{}
	for _, cell := range cells {
		r.name = cell.Row
		switch string(cell.Family) + ":" + string(cell.Qualifier) {
		case "table:state":
			if string(cell.Value) != enabled {
				return nil, fmt.Errorf("the table %s is disabled; enable it in the HBase shell", t.Table)
			}
		case "info:server":
			r.server = string(cell.Value)
		case "info:regioninfo":
			if content, ok := withoutMagic(cell.Value); !ok || proto.Unmarshal(content, info) != nil {
				return nil, final{fmt.Errorf("hbase:meta's row %q is not as HBase 2 writes it", cell.Row)}
			}
		}
	}
	r.start = info.StartKey
	r.end = info.EndKey
	if info.RegionId == nil || info.GetOffline() || info.GetSplit() || r.server == "" {
		return nil, nil
	}
	return r, nil
}
