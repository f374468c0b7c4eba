package importer

import (
	"regexp"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/db/engines"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
)

// login is all that another process needs to reach the database as this one does. Any of it may be secret.
type login struct {
	URL                string
	Params             map[string]string
	User, Password     string
	ConnectorArgs      []string
	Label              string
	Direct, ExactTypes bool
	NeedsOneMoment     bool
	Properties         hadoopconf.Conf
}

// driverKey matches the properties that concern a connection or a JDBC driver.
var driverKey = regexp.MustCompile(`^(sqoop\.(jdbc|stall)\.|oracle\.|mapreduce\.map\.java\.opts$)`)

func (l login) open(zone *time.Location, log logline.Logger) (db.Database, error) {
	url, err := db.ParseURL(l.URL, l.Params)
	if err != nil {
		return nil, err
	}
	return engines.Open(db.Options{
		URL:            url,
		User:           l.User,
		Password:       l.Password,
		ConnectorArgs:  l.ConnectorArgs,
		Label:          l.Label,
		Direct:         l.Direct,
		ExactTypes:     l.ExactTypes,
		NeedsOneMoment: l.NeedsOneMoment,
		Properties:     l.Properties,
		Zone:           zone,
		Log:            log.As("manager.SqlManager"),
	})
}
