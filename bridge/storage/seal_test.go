package storage

import (
	"bytes"
	"encoding/binary"
	"net"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
	"google.golang.org/protobuf/encoding/protowire"
)

var sessionKey = types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: []byte("sixteen byte key")}

// A wire keeps the last thing written to it.
type wire struct {
	net.Conn
	last []byte
}

func (w *wire) Write(p []byte) (int, error) {
	w.last = p
	return len(p), nil
}

// acceptance is the handshake's last packet.
func acceptance(t testing.TB, offered protection) []byte {
	token, err := gssapi.NewInitiatorWrapToken([]byte{byte(offered), 1, 0, 0}, sessionKey)
	if err != nil {
		t.Fatal(err)
	}
	signed, err := token.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	packet := protowire.AppendBytes(make([]byte, lengthBytes), []byte("header"))
	return protowire.AppendBytes(packet, protowire.AppendBytes(saslMessageStart(saslResponse), signed))
}

func TestRequestsAreProtectedAtTheStrongestLevelOnOffer(t *testing.T) {
	request := []byte("list /history/payroll")
	send := func(offered protection) []byte {
		w := &wire{}
		conn := &sealedConn{Conn: w, key: sessionKey, least: leastProtection("privacy, Authentication")}
		for _, packet := range [][]byte{[]byte("hrpc\x09\x00\xdf"), acceptance(t, offered), request} {
			if n, err := conn.Write(packet); n != len(packet) || err != nil {
				t.Fatalf("wrote %d of %d: %v", n, len(packet), err)
			}
		}
		return w.last
	}
	tokenIn := func(packet []byte) []byte {
		if length := binary.BigEndian.Uint32(packet); int(length) != len(packet)-lengthBytes {
			t.Errorf("a packet of %d bytes claims %d", len(packet), length)
		}
		_, rest, _ := bytes.Cut(packet, saslMessageStart(saslWrap))
		token, _ := protowire.ConsumeBytes(rest)
		return token
	}

	if sent := send(authentication); !bytes.Equal(sent, request) {
		t.Errorf("under authentication: %q", sent)
	}
	var signed gssapi.WrapToken
	if err := signed.Unmarshal(tokenIn(send(authentication|integrity)), false); err != nil {
		t.Fatal(err)
	}
	if ok, err := signed.Verify(sessionKey, keyusage.GSSAPI_INITIATOR_SEAL); !ok || !bytes.Equal(signed.Payload, request) {
		t.Errorf("under integrity: %q, %v", signed.Payload, err)
	}
	sealed := tokenIn(send(authentication | privacy))
	if opened, err := crypto.DecryptMessage(sealed[gssapi.HdrLen:], sessionKey, keyusage.GSSAPI_INITIATOR_SEAL); !bytes.HasPrefix(opened, request) {
		t.Errorf("under privacy: %q, %v", opened, err)
	}
}

func TestLessProtectionThanTheSiteAsksForIsRefused(t *testing.T) {
	w := &wire{}
	conn := &sealedConn{Conn: w, key: sessionKey, least: leastProtection("PRIVACY")}
	if _, err := conn.Write(acceptance(t, authentication|integrity)); err == nil || w.last != nil {
		t.Errorf("sent %q, %v", w.last, err)
	}
}

func FuzzHandshake(f *testing.F) {
	f.Add(acceptance(f, privacy))
	f.Fuzz(func(t *testing.T, packet []byte) {
		w := &wire{}
		if _, err := (&sealedConn{Conn: w, key: sessionKey}).Write(packet); err == nil && !bytes.Equal(w.last, packet) {
			t.Errorf("%q was sent as %q", packet, w.last)
		}
	})
}
