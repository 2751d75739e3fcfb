"""Readers, which find the answers in a given passage."""
