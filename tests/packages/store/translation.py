from modeltranslation.translator import TranslationOptions, register

from tests.packages.store.models import Translated


@register(Translated)
class TranslatedOptions(TranslationOptions):
    fields = ["name"]
