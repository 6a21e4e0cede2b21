"""Collisions: the motion kernel picks candidates, and one swept resolver settles them."""

from motes.engine.contacts.contacts import Contacts, contacts_of

__all__ = ["Contacts", "contacts_of"]
