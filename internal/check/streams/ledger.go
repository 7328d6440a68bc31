package streams

import (
	"encoding/binary"
	"os"

	"github.com/cordon-ci/cordon/internal/result"
)

// ledger is a file that all the processes of a test map, so that its counts are kept however
// they end. The library's delays.c has the same fields.
type ledger struct {
	Turn, First, Last, DescribeFrom uint64
	HostAccess, OutOfHolds          uint64
	Operations                      [turns]uint64
}

func writeLedger(path string, d delays) error {
	data, err := binary.Append(nil, binary.NativeEndian, ledger{
		Turn: uint64(d.turn), First: uint64(d.first), Last: uint64(d.last), DescribeFrom: uint64(d.describeFrom),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func readLedger(path string) (*result.StreamWork, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var l ledger
	if _, err := binary.Decode(data, binary.NativeEndian, &l); err != nil {
		return nil, err
	}
	work := &result.StreamWork{HostAccess: l.HostAccess != 0, Cut: l.OutOfHolds != 0}
	for _, n := range l.Operations {
		if n > 0 { // turns are given out in order, so none is left out in between
			work.Operations = append(work.Operations, int(n))
		}
	}
	return work, nil
}
