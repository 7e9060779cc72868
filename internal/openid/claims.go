package openid

import (
	"context"
	"errors"
	"fmt"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/panemux/panemux/keys"
)

// claims are what a provider says of someone. A map, unlike a struct, tells "email" from "Email".
type claims map[string]any

// claimsOf verifies the ID token. What that lacks, it asks for: the standard lets a provider give all but the subject that way.
func (p *Provider) claimsOf(ctx context.Context, known *discovery, token *oauth2.Token, nonce string) (said claims, err error) {
	raw, _ := token.Extra("id_token").(string) // Without one, there is nothing that verifies.
	id, err := known.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, err
	}
	switch err := id.Claims(&said); {
	case err != nil:
		return nil, err
	case id.Nonce != nonce:
		return nil, errors.New("the ID token has the wrong nonce")
	case said["azp"] != p.config.ClientID && (said["azp"] != nil || len(id.Audience) > 1):
		return nil, errors.New("the ID token was issued to another client")
	}
	groups := p.config.GroupsClaim
	lacksAddress, lacksGroups := said["email"] == nil || said["email_verified"] == nil, groups != "" && said[groups] == nil
	if !lacksAddress && !lacksGroups || known.UserInfoEndpoint() == "" {
		return said, nil
	}
	more, err := userInfo(ctx, known, token, id.Subject)
	if lacksAddress { // The two go together, or one address would be verified by the word for another.
		said["email"], said["email_verified"] = more["email"], more["email_verified"]
	}
	if lacksGroups {
		said[groups] = more[groups]
	}
	return said, err
}

func userInfo(ctx context.Context, known *discovery, token *oauth2.Token, subject string) (said claims, err error) {
	info, err := known.UserInfo(ctx, oauth2.StaticTokenSource(token))
	switch {
	case err != nil:
		return nil, fmt.Errorf("user info: %w", err)
	case info.Subject != subject:
		return nil, errors.New("the user info is about someone else")
	}
	err = info.Claims(&said)
	return said, err
}

func (c claims) person(config Config) (keys.Person, error) {
	subject, _ := c["sub"].(string)
	address, _ := c["email"].(string)
	switch verified := c["email_verified"]; {
	case address == "":
		return keys.Person{}, &Error{"the provider has given no e-mail address for you", fmt.Errorf("subject %.100q", subject)}
	case verified != true && verified != "true": // Some providers send it as text.
		return keys.Person{}, &Error{fmt.Sprintf("the address %.100q is not verified", address), fmt.Errorf("email_verified is %v", verified)}
	}
	person := keys.Person{Issuer: config.Issuer, Subject: subject, Email: address}
	groups, isList := c[config.GroupsClaim].([]any)
	if !isList {
		groups = []any{c[config.GroupsClaim]} // Some providers send a lone group bare.
	}
	for _, group := range groups {
		if name, ok := group.(string); ok {
			person.Groups = append(person.Groups, name)
		}
	}
	return person, nil
}
