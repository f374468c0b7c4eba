package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"
)

// drainFlag makes this program the fastest possible client: it reads the rows' bytes, discards them, and prints their count.
const drainFlag = "-drain"

const drainBuffer = 256 << 10

var drains = map[string]func(query string) (rows int64, err error){"PostgreSQL": drainPostgres, "MariaDB": drainMariaDB}

// rangeQueries select what our four mappers read.
func rangeQueries() (queries []string) {
	const size = lineitemRows / 4
	for i := range 4 {
		queries = append(queries, fmt.Sprintf("SELECT * FROM lineitem WHERE id > %d AND id <= %d", i*size, (i+1)*size))
	}
	return queries
}

func drain(engineName string) {
	var total atomic.Int64
	var readers errgroup.Group
	for _, query := range rangeQueries() {
		readers.Go(func() error {
			rows, err := drains[engineName](query)
			total.Add(rows)
			return err
		})
	}
	check(readers.Wait())
	fmt.Println(total.Load())
}

// limit is the contender that no import can beat by much, since it leaves the server all the time.
func (e engine) limit() contender {
	self, err := os.Executable()
	check(err)
	return contender{
		name:     "reading and discarding",
		commands: []string{fmt.Sprintf("%q %s %s >rows", self, drainFlag, e.name)},
		count:    "cat rows",
	}
}

func drainPostgres(query string) (rows int64, err error) {
	ctx := context.Background()
	config, err := pgconn.ParseConfig("host=127.0.0.1 user=qt dbname=bench sslmode=disable port=" + os.Getenv("PG_PORT"))
	if err != nil {
		return 0, err
	}
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, drainBuffer), w)
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	result := conn.ExecParams(ctx, query, nil, nil, nil, nil)
	for result.NextRow() {
		rows++
	}
	_, err = result.Close()
	return rows, err
}

// drainMariaDB logs in with the driver, and then only counts packets.
func drainMariaDB(query string) (rows int64, err error) {
	var socket net.Conn
	config := mysql.NewConfig()
	config.Addr = "127.0.0.1:" + os.Getenv("MARIADB_PORT")
	config.User = "qt"
	config.Passwd = os.Getenv("MYSQL_PWD")
	config.DBName = "bench"
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		socket, err = new(net.Dialer).DialContext(ctx, network, address)
		return socket, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return 0, err
	}
	conn, err := connector.Connect(context.Background())
	if err != nil {
		return 0, err
	}
	defer conn.Close()

	const comQuery, endMark, errorMark = 3, 0xfe, 0xff
	if _, err := socket.Write(append([]byte{byte(1 + len(query)), 0, 0, 0, comQuery}, query...)); err != nil {
		return 0, err
	}
	// The number of columns and their definitions come before the rows.
	const leadingPackets = 1 + 16
	in := bufio.NewReaderSize(socket, drainBuffer)
	for packets := int64(0); ; packets++ {
		header, err := in.Peek(5)
		switch {
		case err != nil:
			return 0, err
		case header[4] == errorMark:
			return 0, errors.New("MariaDB refused " + query)
		case header[4] == endMark:
			return packets - leadingPackets, nil
		}
		if _, err := in.Discard(4 + int(header[0]) + int(header[1])<<8 + int(header[2])<<16); err != nil {
			return 0, err
		}
	}
}
