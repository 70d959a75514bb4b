// Prints what go-mysql decodes, with its BinlogSyncer or with its canal package as the only
// argument says. See ../cdc_client.h for the settings.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/canal"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func number(name string) uint32 {
	return uint32(must(strconv.ParseUint(os.Getenv(name), 10, 32)))
}

// Starts by GTID if a set is given, and otherwise by position.
func start[T any](byGtid func(mysql.GTIDSet) T, byPosition func(mysql.Position) T) T {
	if set, given := os.LookupEnv("CDC_GTID_SET"); given {
		return byGtid(must(mysql.ParseGTIDSet(os.Getenv("CDC_FLAVOR"), set)))
	}
	return byPosition(mysql.Position{Name: os.Getenv("CDC_FILE"), Pos: number("CDC_POSITION")})
}

// An update has the old and the new row, which go on one line.
func printRows(header *replication.EventHeader, table any, rows [][]any, isUpdate bool) {
	size := 1
	if isUpdate {
		size = 2
	}
	for change := range slices.Chunk(rows, size) {
		fmt.Printf("%d %v %v %q\n", header.LogPos, header.EventType, table, fmt.Sprint(change))
	}
}

func runSyncer() error {
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		Host:           "127.0.0.1",
		Port:           uint16(number("CDC_PORT")),
		User:           os.Getenv("CDC_USER"),
		Password:       os.Getenv("CDC_PASSWORD"),
		ServerID:       number("CDC_SERVER_ID"),
		Flavor:         os.Getenv("CDC_FLAVOR"),
		VerifyChecksum: true,
	})
	type streamer = *replication.BinlogStreamer
	stream := start(
		func(set mysql.GTIDSet) streamer { return must(syncer.StartSyncGTID(set)) },
		func(at mysql.Position) streamer { return must(syncer.StartSync(at)) })
	for {
		event, err := stream.GetEvent(context.Background())
		if err != nil {
			return err
		}
		if rows, ok := event.Event.(*replication.RowsEvent); ok {
			isUpdate := rows.Type() == replication.EnumRowsEventTypeUpdate
			printRows(event.Header, string(rows.Table.Table), rows.Rows, isUpdate)
		}
	}
}

type printer struct{ canal.DummyEventHandler }

func (*printer) OnRow(event *canal.RowsEvent) error {
	printRows(event.Header, event.Table.Columns, event.Rows, event.Action == canal.UpdateAction)
	return nil
}

func runCanal() error {
	config := canal.NewDefaultConfig()
	config.Addr = "127.0.0.1:" + os.Getenv("CDC_PORT")
	config.User = os.Getenv("CDC_USER")
	config.Password = os.Getenv("CDC_PASSWORD")
	config.ServerID = number("CDC_SERVER_ID")
	config.Flavor = os.Getenv("CDC_FLAVOR")
	config.Dump.ExecutionPath = ""
	config.Logger = slog.Default()
	reader := must(canal.NewCanal(config))
	reader.SetEventHandler(&printer{})
	return start(reader.StartFromGTID, reader.RunFrom)
}

func main() {
	if os.Args[1] == "canal" {
		log.Fatal(runCanal())
	}
	log.Fatal(runSyncer())
}
