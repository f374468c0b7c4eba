// Package rpcpatch adds to the HDFS library, github.com/colinmarc/hdfs, what it has no option for:
// a replicated file in an erasure-coded directory, excluded datanodes, hadoop.rpc.protection, a login by token
// that a namenode accepts, and our own transport to the key servers.
//
// To do that without a fork, it edits the library's packets on their way to the namenode, and sets one private field.
// So it depends on behaviour that the library does not promise. Each assumption has a name, and a test that fails under that name:
//
//   - version: the others were checked against the library's source at the version that the test pins.
//   - field numbers: the constants in packet.go are those of Hadoop's messages.
//   - framing: the library hands each packet to the socket in one Write. A packet is its length, and then messages that
//     each start with their own. A call has three: the RPC header, the method's header and the request. A step of a login has two.
//   - create flag: a create request has only the flag CREATE, so our value, which replaces it, loses nothing.
//   - block reply: the library makes one call at a time, so all that it reads between addBlock and its next call is the reply.
//   - token login: after INITIATE the library waits for CHALLENGE, sends an empty RESPONSE and waits for SUCCESS.
//     A namenode sends SUCCESS at once.
//   - Kerberos login: the library's RESPONSE is a signed token of RFC 4121 that echoes the server's offer of protection.
//     Where there is protection, the library unwraps the replies, but does not wrap its calls.
//   - early refusal: after a failed Write the library does not read why the namenode has hung up.
//   - key client: the library calls key servers through the *http.Client in its Client's private field "http".
//
// To upgrade the library, compare its internal/rpc, client.go and kms.go with this list, and then change the pinned version.
package rpcpatch
