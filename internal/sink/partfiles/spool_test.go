package partfiles

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"sqoop/internal/format/codec"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func TestASpoolKeepsEachPartitionsRowsInOrder(t *testing.T) {
	s := &spool{partitions: map[string]*spooled{}}
	defer s.close()
	sizes := []int{0, 10, codec.LargeValue - 1, codec.LargeValue, 3, spoolBytes, 7}
	want := map[string][]string{}
	for i := range 3 * len(sizes) {
		partition := fmt.Sprint(i % 3)
		value := bytes.Repeat([]byte{byte('a' + i)}, sizes[i%len(sizes)])
		want[partition] = append(want[partition], fmt.Sprint(i, " ", string(value)))
		row := []record.Value{{Form: record.FormBytes, Bytes: value}, {}, {Form: record.FormInt, Int: int64(i)}}
		testenv.Must(t, s.add([]byte(partition), row))
		clear(value) // it was only lent
	}
	for partition, rows := range want {
		var got []string
		testenv.Must(t, s.replay(partition, make([]record.Value, 3), func(row []record.Value) error {
			got = append(got, row[2].String()+" "+row[1].String()+row[0].String())
			return nil
		}))
		if !slices.Equal(got, rows) {
			t.Errorf("partition %s has other rows: %.20q", partition, got)
		}
	}
}
