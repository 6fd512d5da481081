import pytest

from spansmith.pipeline.text.language import detect_language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The ferry leaves at noon and takes an hour.", "en"),
        ("Ivan Bunin (Иван Бунин) was the first of them to win the prize.", "en"),
        ("Die Fähre legt mittags ab und braucht eine Stunde.", "de"),
        ("¿A qué hora sale el último barco del puerto?", "es"),
        ("Паром отправляется в полдень и идёт один час.", "ru"),
        ("使用 pip install tidegauge 安装，然后读取每小时的水位。", "zh"),
        ("フェリーは正午に出発します。", "ja"),
        ("Installez le paquet, puis lancez-le :\n```\n" + "the and with that\n" * 50 + "```", "fr"),
        ("x = f(y) + 42", "en"),
        ("", "en"),
    ],
    ids=range(10),
)
def test_detect_language(text, language):
    assert detect_language(text) == language
