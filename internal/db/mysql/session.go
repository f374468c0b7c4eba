package mysql

import "strings"

// sessionDefaults replace the server's, and the URL's sessionVariables may replace them in turn.
// Only MySQL runs a comment that starts with !507, and only MariaDB one that starts with M!.
const sessionDefaults = sessionNeeds +
	// A mapper may stall on its file system, and an idle connection may hold a snapshot, for longer than the defaults allow.
	", net_write_timeout = 86400, wait_timeout = 2147483" +
	" /*M!100300 , idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0 */" +
	// A mapper's statement lasts for the whole import, and reads the whole table.
	" /*!50708 , max_execution_time = 0 */ /*M!100101 , max_statement_time = 0 */, sql_big_selects = 1" +
	// GROUP_CONCAT cuts its result at this length, which is 1,024 bytes by default.
	", group_concat_max_len = GREATEST(@@group_concat_max_len, @@max_allowed_packet)"

// sessionNeeds are the settings without which rows would be lost or changed, so nothing may replace them.
// Without autocommit, or with a COMMIT that chains, all of a connection's statements would see the moment of its first.
const sessionNeeds = "autocommit = 1, completion_type = 0, sql_auto_is_null = 0, " + noSelectLimit

// sessionSetup returns the statements that each connection starts with. settings begin with SET.
func sessionSetup(settings, urlVariables string, writes bool) []string {
	setup := []string{settings}
	if !writes {
		// Notes tell of no change, and would crowd the warnings out of the server's short list.
		setup[0] += ", sql_notes = 0"
		// Under READ UNCOMMITTED we would import rows that are then rolled back.
		setup = append(setup, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
	}
	if urlVariables != "" {
		setup = append(setup, "SET "+strings.ReplaceAll(urlVariables, ";", ","), "SET "+sessionNeeds)
	}
	return setup
}
