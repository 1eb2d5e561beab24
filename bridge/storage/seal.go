package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
	"google.golang.org/protobuf/encoding/protowire"
)

// A protection is a level of hadoop.rpc.protection, as its bit in SASL (RFC 4752).
type protection byte

const (
	authentication protection = 1 << iota
	integrity
	privacy
)

// The fields and states of Hadoop's RpcSaslProto.
const (
	saslStateField, saslTokenField = 2, 3
	saslResponse, saslWrap         = 4, 5
)

const lengthBytes = 4

// leastProtection is the weakest level that a value of hadoop.rpc.protection allows.
func leastProtection(setting string) protection {
	switch setting = strings.ToLower(setting); {
	case setting == "" || strings.Contains(setting, "authentication"):
		return authentication
	case strings.Contains(setting, "integrity"):
		return integrity
	}
	return privacy
}

// A sealedConn protects the requests to a NameNode at the level that Kerberos
// agreed. The hdfs library unseals replies but sends its requests, with their
// paths, in the clear. It writes one whole packet at a time.
type sealedConn struct {
	net.Conn
	key   types.EncryptionKey
	least protection

	agreed     protection // zero until the handshake's last packet
	saslHeader []byte
	sequence   uint64
}

func (c *sealedConn) Write(packet []byte) (int, error) {
	if c.agreed == 0 {
		if err := c.watchHandshake(packet); err != nil {
			return 0, err
		}
	} else if c.agreed >= integrity {
		sealed, err := c.seal(packet)
		if err == nil {
			_, err = c.Conn.Write(sealed)
		}
		return len(packet), err
	}
	return c.Conn.Write(packet)
}

// watchHandshake waits for the packet in which the library accepts all the
// levels on offer, of which the NameNode then takes the strongest.
func (c *sealedConn) watchHandshake(packet []byte) error {
	header, n := protowire.ConsumeBytes(packet[min(lengthBytes, len(packet)):])
	if n < 0 {
		return nil
	}
	message, _ := protowire.ConsumeBytes(packet[lengthBytes+n:])
	start := saslMessageStart(saslResponse)
	if len(message) < len(start) || !slices.Equal(message[:len(start)], start) {
		return nil
	}
	token, _ := protowire.ConsumeBytes(message[len(start):])
	var accepted gssapi.WrapToken
	if err := accepted.Unmarshal(token, false); err != nil || len(accepted.Payload) == 0 {
		return errors.New("cannot tell what protection the NameNode offers")
	}
	if c.saslHeader, c.agreed = slices.Clone(header), protection(accepted.Payload[0]); c.agreed < c.least {
		return errors.New("the NameNode offers less protection than hadoop.rpc.protection asks for")
	}
	return nil
}

// saslMessageStart is an RpcSaslProto up to the length of its token.
func saslMessageStart(state uint64) []byte {
	start := protowire.AppendVarint(protowire.AppendTag(nil, saslStateField, protowire.VarintType), state)
	return protowire.AppendTag(start, saslTokenField, protowire.BytesType)
}

func (c *sealedConn) seal(packet []byte) ([]byte, error) {
	token, err := c.wrap(packet)
	if err != nil {
		return nil, fmt.Errorf("cannot protect a request: %w", err)
	}
	body := protowire.AppendBytes(nil, c.saslHeader)
	body = protowire.AppendBytes(body, protowire.AppendBytes(saslMessageStart(saslWrap), token))
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...), nil
}

// wrap makes a wrap token of RFC 4121, of which gokrb5 can sign but not encrypt one.
func (c *sealedConn) wrap(packet []byte) ([]byte, error) {
	cipher, err := crypto.GetEtype(c.key.KeyType)
	if err != nil {
		return nil, err
	}
	c.sequence++
	if c.agreed < privacy {
		token := gssapi.WrapToken{EC: uint16(cipher.GetHMACBitLength() / 8), SndSeqNum: c.sequence, Payload: packet}
		if err := token.SetCheckSum(c.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
			return nil, err
		}
		return token.Marshal()
	}
	const sealedFlag = 2
	header := binary.BigEndian.AppendUint64([]byte{5, 4, sealedFlag, 0xff, 0, 0, 0, 0}, c.sequence)
	_, encrypted, err := cipher.EncryptMessage(c.key.KeyValue, slices.Concat(packet, header), keyusage.GSSAPI_INITIATOR_SEAL)
	return append(header, encrypted...), err
}
