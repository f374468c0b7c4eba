package rpcpatch

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields in Hadoop's messages, whose Go types the library keeps private.
const (
	methodField     = 1 // RequestHeaderProto.methodName
	createFlagField = 4 // CreateRequestProto.createFlag
	excludedField   = 4 // AddBlockRequestProto.excludeNodes
	blockField      = 1 // AddBlockResponseProto.block
	locationsField  = 3 // LocatedBlockProto.locs
	nodeIDField     = 1 // DatanodeInfoProto.id
	ipField         = 1 // DatanodeIDProto.ipAddr
	hostField       = 2 // DatanodeIDProto.hostName
	portField       = 4 // DatanodeIDProto.xferPort
	saslStateField  = 2 // RpcSaslProto.state
	saslTokenField  = 3 // RpcSaslProto.token
)

// The values of RpcSaslProto.state.
const (
	saslInitiate  = 2
	saslChallenge = 3
	saslResponse  = 4
	saslWrap      = 5
)

// The bits of CreateRequestProto.createFlag.
const (
	flagCreate          = 0x01
	flagShouldReplicate = 0x80
)

// lengthSize is that of the length at the start of a packet.
const lengthSize = 4

// unpack returns a packet's messages, or nil for anything but one whole packet.
func unpack(packet []byte) (messages [][]byte) {
	if len(packet) < lengthSize || int(binary.BigEndian.Uint32(packet)) != len(packet)-lengthSize {
		return nil
	}
	for rest := packet[lengthSize:]; len(rest) > 0; {
		message, size := protowire.ConsumeBytes(rest)
		if size < 0 {
			return nil
		}
		messages = append(messages, message)
		rest = rest[size:]
	}
	return messages
}

func pack(messages ...[]byte) []byte {
	packet := make([]byte, lengthSize)
	for _, message := range messages {
		packet = protowire.AppendBytes(packet, message)
	}
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-lengthSize))
	return packet
}

// repeatedField returns the content of each of a message's fields with a number.
func repeatedField(message []byte, wanted protowire.Number) (values [][]byte) {
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if field == wanted {
			value := message[protowire.SizeTag(field):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		message = message[size:]
	}
	return values
}

// bytesField returns nil for a field that is missing.
func bytesField(message []byte, wanted protowire.Number) []byte {
	values := repeatedField(message, wanted)
	if len(values) == 0 {
		return nil
	}
	return values[0]
}

func numberField(message []byte, wanted protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(bytesField(message, wanted))
	return n
}

// withNumber returns a copy of a message with a field added. For the reader, a later value replaces an earlier one.
func withNumber(message []byte, field protowire.Number, n uint64) []byte {
	message = protowire.AppendTag(slices.Clip(message), field, protowire.VarintType)
	return protowire.AppendVarint(message, n)
}

// withBytes is withNumber for a string or a message.
func withBytes(message []byte, field protowire.Number, value []byte) []byte {
	message = protowire.AppendTag(slices.Clip(message), field, protowire.BytesType)
	return protowire.AppendBytes(message, value)
}
