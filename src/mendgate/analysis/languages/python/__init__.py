"""Python."""

from mendgate.analysis.language import Language
from mendgate.analysis.languages.python.generated import check_generated
from mendgate.analysis.languages.python.runtime import fold, locate
from mendgate.analysis.languages.python.statements import lower
from mendgate.analysis.languages.python.syntax import parse, syntax_error

LANGUAGE = Language(
    parse=parse,
    lower=lower,
    rules=("python",),
    syntax_error=syntax_error,
    checks=(check_generated,),
    locate=locate,
    fold=fold,
    iterates_keys=True,
)
