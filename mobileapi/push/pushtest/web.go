package pushtest

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/mobileapi"
)

// Web starts a stand-in for a push service, with a browser that has subscribed
// with the gate's key. Other paths on the service reach the same browser.
func Web(serverKey string) (*Service, mobileapi.Subscription) {
	browser, auth := must(ecdh.P256().GenerateKey(nil)), []byte(rand.Text()[:16])
	signer := must(ecdsa.ParseUncompressedPublicKey(elliptic.P256(), unbase64(serverKey)))
	service := serve(http.StatusCreated, func(r *http.Request, body []byte) ([]byte, int, string) {
		token, key, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "vapid t="), ", k=")
		_, claims, err := verifyJWT(token, signer)
		expiry, _ := claims["exp"].(float64)
		subject, _ := claims["sub"].(string)
		left := time.Until(time.Unix(int64(expiry), 0))
		life, _ := strconv.Atoi(r.Header.Get("TTL"))
		switch {
		case err != nil || key != serverKey || claims["aud"] != "https://"+r.Host || left <= 0 || left > 24*time.Hour ||
			!strings.HasPrefix(subject, "https://") && !strings.HasPrefix(subject, "mailto:"):
			return nil, http.StatusForbidden, "BadJwtToken"
		case life <= 0:
			return nil, http.StatusBadRequest, "BadTtl"
		case len(body) > MaxBytes:
			return nil, http.StatusRequestEntityTooLarge, "PayloadTooLarge"
		}
		plain, err := decrypt(body, browser, auth)
		if err != nil || r.Header.Get("Content-Encoding") != "aes128gcm" {
			return nil, http.StatusBadRequest, "BadWebPushRequest"
		}
		return plain, 0, ""
	})
	encode := base64.RawURLEncoding.EncodeToString
	return service, mobileapi.Subscription{
		Endpoint: service.URL + "/push/browser",
		Keys:     mobileapi.SubscriptionKeys{P256dh: encode(browser.PublicKey().Bytes()), Auth: encode(auth)},
	}
}

// decrypt does what a browser does with a message of one record, by RFC 8291 and RFC 8188.
func decrypt(body []byte, browser *ecdh.PrivateKey, auth []byte) ([]byte, error) {
	const saltEnd, keyStart, keyEnd = 16, 21, 86
	if len(body) < keyEnd || body[keyStart-1] != keyEnd-keyStart {
		return nil, errors.New("bad header")
	}
	sender, err := ecdh.P256().NewPublicKey(body[keyStart:keyEnd])
	if err != nil {
		return nil, err
	}
	info := "WebPush: info\x00" + string(browser.PublicKey().Bytes()) + string(sender.Bytes())
	secret := must(hkdf.Key(sha256.New, must(browser.ECDH(sender)), auth, info, 32))
	key := must(hkdf.Key(sha256.New, secret, body[:saltEnd], "Content-Encoding: aes128gcm\x00", 16))
	nonce := must(hkdf.Key(sha256.New, secret, body[:saltEnd], "Content-Encoding: nonce\x00", 12))
	padded, err := must(cipher.NewGCM(must(aes.NewCipher(key)))).Open(nil, nonce, body[keyEnd:], nil)
	plain, last := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if err == nil && !last {
		err = errors.New("bad padding")
	}
	return plain, err
}
